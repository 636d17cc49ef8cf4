#include "connectors/server_link.hpp"

#include <fmt/format.h>

#include "connectors/mcp/requests.hpp"

namespace engine::connectors {

using mcp::FaultKind;
using mcp::Outcome;

namespace {

/// The longest that a call waits for a probe.
constexpr Duration probe_timeout = std::chrono::seconds(2);

bool is_outage(const mcp::Fault& fault) {
  return fault.kind == FaultKind::connection || fault.kind == FaultKind::timed_out ||
         fault.kind == FaultKind::garbled;
}

}  // namespace

ServerLink::ServerLink(Executor executor, const Clock& clock, std::unique_ptr<mcp::Dialer> dialer,
                       const ServerEntry& entry)
    : background_(std::move(executor)),
      clock_(clock),
      dialer_(std::move(dialer)),
      configured_(entry.approach),
      remembered_(entry.approach),
      call_timeout_(entry.call_timeout),
      idle_time_(entry.idle_time),
      idle_timer_(background_.executor()),
      probe_timer_(background_.executor()) {}

void ServerLink::remember(mcp::TransportKind transport, std::string_view protocol_version) {
  remembered_.transport = transport;
  remembered_.era = protocol_version == mcp::modern_version ? configured_.era : mcp::Era::legacy;
}

void ServerLink::reset() {
  retire();
  remembered_ = configured_;
  breaker_ = {};
  probe_timer_.cancel();
}

Async<Outcome<>> ServerLink::reach() {
  CO_TRY(co_await acquire({}));
  co_return Outcome<>{};
}

Async<Outcome<std::shared_ptr<ServerLink::Running>>> ServerLink::acquire(std::stop_token stop) {
  if (current_ && !current_->session->is_open()) {
    retire();
  }
  if (!current_) {
    begin_start();
  }
  while (starting_) {
    if (co_await start_ended_.wait(stop) == Wake::stopped) {
      co_return mcp::fault(FaultKind::stopped, "the call was cancelled");
    }
  }
  if (background_.is_cancelled()) {
    co_return mcp::fault(FaultKind::rejected, "it has been disconnected");
  }
  if (!current_) {
    co_return std::unexpected(
        start_fault_.value_or(mcp::Fault{.message = "it stopped as soon as it had started"}));
  }
  co_return current_;
}

void ServerLink::begin_start() {
  if (!background_.is_cancelled() && !std::exchange(starting_, true)) {
    background_.spawn(start(shared_from_this()));
  }
}

// Runs apart from any request, so that one caller's cancellation does not fail the others.
Async<> ServerLink::start(std::shared_ptr<ServerLink> self) {
  const std::stop_token stop = self->background_.token();
  const mcp::Approach approach = self->remembered_;
  auto agreement = co_await mcp::negotiate(*self->dialer_, approach, stop);
  if (!agreement &&
      (approach.era != self->configured_.era || approach.transport != self->configured_.transport)) {
    self->remembered_ = self->configured_;
    if (agreement.error().kind == FaultKind::rejected) {
      agreement = co_await mcp::negotiate(*self->dialer_, self->configured_, stop);
    }
  }
  self->starting_ = false;
  self->start_ended_.notify_all();
  self->start_fault_.reset();
  if (agreement) {
    self->adopt(std::move(*agreement));
    co_return;
  }
  self->start_fault_ = agreement.error();
  self->start_fault_->may_have_run = false;
  if (self->breaker_.is_open() && is_outage(agreement.error())) {
    self->last_outage_ = agreement.error().message;
    self->breaker_.record_failure(self->breaker_.failures(), self->clock_.now());
  } else {
    self->breaker_.record_passed_probe();
  }
}

void ServerLink::adopt(mcp::Agreement agreement) {
  const auto& session = agreement.session;
  current_ = open_sessions_.emplace_back(std::make_shared<Running>(session));
  facts_ = {.transport = session->kind(),
            .protocol_version = session->version(),
            .capabilities = std::move(agreement.capabilities),
            .instructions = std::move(agreement.instructions)};
  remember(facts_.transport, facts_.protocol_version);
  breaker_.record_passed_probe();
  restart_idle_timer();
  session->on_notice = [weak = weak_from_this()](std::string_view method) {
    if (const auto self = weak.lock();
        self && self->on_tools_stale && method == "notifications/tools/list_changed") {
      self->on_tools_stale(false);
    }
  };
  if (session->is_modern() && flag_at(object_at(facts_.capabilities, "tools"), "listChanged")) {
    background_.spawn(mcp::listen_for_changes(session));
  }
  if (on_tools_stale) {
    on_tools_stale(true);
  }
}

Async<Outcome<json::object>> ServerLink::request(ServerRequest request) {
  const auto keep_alive = shared_from_this();
  if (request.background) {
    co_return current_ ? co_await send(current_, request)
                       : mcp::fault(FaultKind::stopped, "it is not running");
  }
  CO_TRY(co_await pass_breaker(request.stop));
  const int failures_at_start = breaker_.failures();
  ++requests_;
  auto result = co_await send_with_retry(request);
  --requests_;
  restart_idle_timer();
  if (!result && is_outage(result.error())) {
    record_outage(result.error(), failures_at_start);
  } else if (result || result.error().kind != FaultKind::stopped) {
    breaker_.record_success();
  }
  co_return result;
}

Async<Outcome<json::object>> ServerLink::send_with_retry(const ServerRequest& request) {
  for (bool first = true;; first = false) {
    const auto running = CO_TRY(co_await acquire(request.stop));
    auto result = co_await send(running, request);
    if (result || !first || background_.is_cancelled()) {
      co_return result;
    }
    const mcp::Fault& fault = result.error();
    const bool lost = fault.kind == FaultKind::connection || fault.kind == FaultKind::session_expired;
    if (!lost || (fault.may_have_run && !request.repeatable)) {
      co_return result;
    }
  }
}

Async<Outcome<json::object>> ServerLink::send(std::shared_ptr<Running> running,
                                              const ServerRequest& request) {
  const mcp::CallOptions options{
      .stop = request.stop, .timeout = call_timeout_, .caller = request.caller, .headers = request.headers};
  mcp::Session& session = *running->session;
  ++running->users;
  Outcome<json::object> result;
  if (request.list_key.empty()) {
    result = co_await mcp::complete_request(session, request.method, request.params, options);
  } else if (auto items = co_await mcp::list_all(session, request.method, request.list_key, options)) {
    (*result)[request.list_key] = std::move(*items);
  } else {
    result = std::unexpected(items.error());
  }
  --running->users;
  // A 400 may mean that the server was replaced by one that speaks another protocol revision.
  const bool stale =
      !result &&
      (result.error().kind == FaultKind::session_expired ||
       (result.error().http_status == 400 && result.error().code != mcp::rpc_code::header_mismatch));
  if (running == current_ && (stale || !session.is_open())) {
    current_.reset();
  }
  close_if_unused(running);
  co_return result;
}

void ServerLink::retire() {
  if (const auto running = std::exchange(current_, nullptr)) {
    close_if_unused(running);
  }
}

void ServerLink::close_if_unused(const std::shared_ptr<Running>& running) {
  if (running != current_ && running->users == 0) {
    background_.spawn(close_session(shared_from_this(), running));
  }
}

Async<> ServerLink::close_session(std::shared_ptr<ServerLink> self, std::shared_ptr<Running> running) {
  co_await running->session->close();
  self->open_sessions_.remove(running);
}

void ServerLink::restart_idle_timer() {
  if (idle_time_ > Duration::zero() && current_) {
    idle_timer_.set(idle_time_, [this] {
      if (requests_ == 0) {
        retire();
      }
    });
  }
}

void ServerLink::record_outage(const mcp::Fault& fault, int failures_at_start) {
  last_outage_ = fault.message;
  breaker_.record_failure(failures_at_start, clock_.now());
  if (!breaker_.is_open() || background_.is_cancelled()) {
    return;
  }
  retire();
  // Only this probe runs on a timer. Later ones need a caller, so that a dead server causes no wake-ups.
  probe_timer_.set(std::chrono::ceil<Duration>(breaker_.probe_at() - clock_.now()), [this] {
    if (breaker_.is_open()) {
      begin_start();
    }
  });
}

Async<Outcome<>> ServerLink::pass_breaker(std::stop_token stop) {
  if (breaker_.is_open() && !starting_ && clock_.now() >= breaker_.probe_at()) {
    begin_start();
    co_await start_ended_.wait(std::move(stop), probe_timeout);
  }
  if (!breaker_.is_open()) {
    co_return Outcome<>{};
  }
  const auto pause = std::chrono::ceil<std::chrono::seconds>(breaker_.probe_at() - clock_.now());
  co_return mcp::fault(
      FaultKind::connection,
      fmt::format("it keeps failing, so this call was not sent; try again in {} s. Last time, {}",
                  std::max<std::int64_t>(pause.count(), 1), last_outage_));
}

Async<> ServerLink::shut_down() {
  current_.reset();
  for (const auto& running : std::list(open_sessions_)) {
    if (running->users == 0) {
      co_await close_session(shared_from_this(), running);
    }
  }
}

Async<> ServerLink::close() {
  const auto keep_alive = shared_from_this();
  background_.cancel();
  while (starting_) {
    co_await start_ended_.wait();
  }
  current_.reset();
  idle_timer_.cancel();
  probe_timer_.cancel();
  while (!open_sessions_.empty()) {
    co_await close_session(keep_alive, open_sessions_.front());
  }
}

}  // namespace engine::connectors
