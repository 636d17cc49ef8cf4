#include "sandbox/network/host_gate.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "sandbox/command_report.hpp"
#include "sandbox/network/gateway.hpp"
#include "security/unicode.hpp"

namespace engine::sandbox {
namespace {

constexpr std::size_t max_hosts = 1000;
constexpr std::size_t max_notes = 10;
/// How long a job's connection waits for a call that can ask.
constexpr std::chrono::seconds max_wait_for_asker(60);

std::unexpected<Error> refusal(std::string reason) {
  return fail(ErrorCode::permission_denied, std::move(reason));
}

Async<> stop_after(Async<> work, StopScope& scope) {
  try {
    co_await std::move(work);
  } catch (...) {
    scope.request_stop();
    throw;
  }
  scope.request_stop();
}

}  // namespace

std::string host_name(const net::Url& url) {
  return security::escape_invisible(
      url.port == 80 || url.port == 443 ? url.host : fmt::format("{}:{}", url.host, url.port));
}

Async<Result<>> HostGate::admit(net::Url url, std::stop_token stop) {
  const std::string name = host_name(url);
  if (hosts_.size() >= max_hosts && !hosts_.contains(name)) {
    const std::string reason = fmt::format("one command may name {} hosts at most", max_hosts);
    note_problem(url, reason);
    co_return refusal(reason);
  }
  const Host& host = hosts_[name];
  if (auto verdict = decide_without_waiting(url)) {
    co_return std::move(*verdict);
  }
  const auto deadline = std::chrono::steady_clock::now() + max_wait_for_asker;
  while (!host.answer) {
    const auto left = std::chrono::ceil<Duration>(deadline - std::chrono::steady_clock::now());
    if (stop.stop_requested() || (!is_asking_ && left <= Duration::zero())) {
      stop_waiting(name);
      co_return record(
          url, "unanswered",
          refusal(
              stop.stop_requested()
                  ? "the command ended while it waited for permission"
                  : "it needs permission, which a job gets only while the job tool waits for its output"));
    }
    if (std::ranges::count(waiting_, name, host_name) == 0) {
      waiting_.push_back(url);
      changed_.notify_all();
    }
    co_await changed_.wait(stop, is_asking_ ? std::nullopt : std::optional(left));
  }
  co_return record(url, "prompt", *host.answer);
}

std::optional<Result<>> HostGate::decide_without_waiting(const net::Url& url) {
  const auto verdict = rules_->judge(url);
  if (verdict && verdict->is_granted) {
    return record(url, verdict->source, {});
  }
  Host& host = hosts_[host_name(url)];
  if (host.was_refused_by_user && !verdict) {
    // The refusal expired with the user's next message, so a job that still runs may ask again.
    host = {};
  }
  // Prefer a refusal that was given to this command, because it carries the person's feedback.
  if (host.answer && (!verdict || !*host.answer)) {
    return record(url, "prompt", *host.answer);
  }
  if (verdict) {
    return record(url, verdict->source, refusal(verdict->refusal));
  }
  return std::nullopt;
}

Result<> HostGate::record(const net::Url& url, std::string_view source, Result<> verdict) {
  if (!verdict) {
    note_problem(url, verdict.error().message);
  }
  // Audit each verdict once, however many connections the command makes.
  if (std::exchange(hosts_[host_name(url)].recorded, verdict.has_value()) != verdict.has_value()) {
    rules_->audit(url, {.is_granted = verdict.has_value(), .source = source});
  }
  return verdict;
}

void HostGate::record_blocked(const net::Url& url, std::string reason) {
  std::ignore = record(url, "address_policy", refusal(std::move(reason)));
}

void HostGate::note_problem(const net::Url& url, std::string_view problem) {
  if (notes_.size() < max_notes) {
    notes_.try_emplace(host_name(url), problem);
  }
}

void HostGate::move_notes_to(std::string& text) {
  for (const auto& [name, problem] : std::exchange(notes_, {})) {
    append_line(text, fmt::format("[network: no connection to {}: {}]", name, problem));
  }
}

Async<> HostGate::ask_during(Async<> work, Ask ask, std::stop_token stop) {
  StopScope asking(co_await boost::asio::this_coro::executor, stop);
  std::vector<Async<>> both;
  both.push_back(stop_after(std::move(work), asking));
  both.push_back(attend(std::move(ask), asking.token()));
  co_await run_together(std::move(both));
}

Async<> HostGate::wait_for_decisions(std::stop_token stop) {
  while (!waiting_.empty() && !stop.stop_requested()) {
    co_await changed_.wait(stop);
  }
}

Async<> HostGate::attend(Ask ask, std::stop_token stop) {
  while (!stop.stop_requested()) {
    if (waiting_.empty() || is_asking_) {
      co_await changed_.wait(stop);
      continue;
    }
    set_asking(true);
    try {
      co_await ask_about(waiting_.front(), ask, stop);
    } catch (...) {
      set_asking(false);
      throw;
    }
    set_asking(false);
  }
}

Async<> HostGate::ask_about(net::Url url, Ask ask, std::stop_token stop) {
  const std::string name = host_name(url);
  Result<> answer = co_await ask(url, stop);
  if (!stop.stop_requested()) {
    hosts_[name].was_refused_by_user = !answer && rules_->judge(url).has_value();
    hosts_[name].answer = std::move(answer);
    stop_waiting(name);
  }
}

void HostGate::set_asking(bool is_asking) {
  is_asking_ = is_asking;
  if (pause_) {
    pause_(is_asking);
  }
  changed_.notify_all();
}

void HostGate::stop_waiting(const std::string& name) {
  waiting_.remove_if([&](const net::Url& url) { return host_name(url) == name; });
  changed_.notify_all();
}

}  // namespace engine::sandbox
