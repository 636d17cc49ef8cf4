#include "connectors/mcp/session.hpp"

#include <fmt/format.h>

#include "base/version.hpp"
#include "connectors/mcp/request_headers.hpp"

namespace engine::connectors::mcp {

namespace {

using Steady = std::chrono::steady_clock;

Async<> send_request(std::shared_ptr<Transport> transport, Outgoing message, std::shared_ptr<Pending> pending,
                     std::stop_token stop) {
  if (auto sent = co_await transport->send(std::move(message), std::move(stop)); !sent) {
    pending->settle(std::unexpected(std::move(sent.error())));
  }
}

void add_modern_metadata(json::object& meta) {
  meta["io.modelcontextprotocol/protocolVersion"] = modern_version;
  meta["io.modelcontextprotocol/clientCapabilities"] = client_capabilities();
  meta["io.modelcontextprotocol/clientInfo"] = client_info();
}

}  // namespace

json::object client_info() {
  return {{"name", "engine"}, {"version", engine_version()}};
}

json::object client_capabilities() {
  return {{"elicitation", json::object{{"form", json::object{}}, {"url", json::object{}}}}};
}

Async<Outcome<std::shared_ptr<Session>>> Session::open(Dialer& dialer, TransportKind kind,
                                                       std::stop_token stop) {
  const auto inbox = std::make_shared<Inbox>();
  auto transport = CO_TRY(co_await dialer.dial(kind, inbox, std::move(stop)));
  auto session = std::make_shared<Session>(co_await boost::asio::this_coro::executor, kind, inbox, transport);
  inbox->on_message = [weak = std::weak_ptr(session)](const json::object& message) {
    if (const auto self = weak.lock()) {
      self->take(message);
    }
  };
  co_return session;
}

Session::Session(Executor executor, TransportKind kind, std::shared_ptr<Inbox> inbox,
                 std::shared_ptr<Transport> transport)
    : background_(std::move(executor)),
      kind_(kind),
      inbox_(std::move(inbox)),
      transport_(std::move(transport)) {}

Outgoing Session::prepare(json::object message, net::HttpHeaders headers) const {
  message["jsonrpc"] = "2.0";
  if (is_modern()) {
    add_routing_headers(headers, string_at(message, "method"), object_at(message, "params"));
  } else {
    headers.clear();
  }
  if (!version_.empty()) {
    headers.push_back({"MCP-Protocol-Version", version_});
  }
  return {.text = dump(message),
          .id = message.contains("method") ? integer_at(message, "id") : std::nullopt,
          .modern = is_modern(),
          .headers = std::move(headers)};
}

Async<Outcome<>> Session::confirm_handshake(std::string version, CallOptions options) {
  use_version(version);
  StopScope scope(background_.executor(), options.stop);
  scope.stop_after(options.timeout.value_or(std::chrono::minutes(1)));
  auto sent = co_await transport_->send(prepare({{"method", "notifications/initialized"}}), scope.token());
  if (sent) {
    co_await transport_->begin_session(std::move(version), scope.token());
  } else if (scope.timed_out()) {
    co_return fault(FaultKind::timed_out, "it did not acknowledge the end of the handshake");
  }
  co_return sent;
}

Async<Outcome<json::object>> Session::request(std::string method, json::object params, CallOptions options) {
  const auto keep_alive = shared_from_this();
  if (const auto& cause = inbox_->closed()) {
    co_return std::unexpected(*cause);
  }
  const auto pending = inbox_->expect(options.caller != nullptr);
  json::object meta;
  if (options.caller != nullptr) {
    meta["progressToken"] = pending->id;
  }
  if (is_modern()) {
    add_modern_metadata(meta);
  }
  if (!meta.empty()) {
    params["_meta"] = std::move(meta);
  }
  if (method == "subscriptions/listen") {
    subscription_ = pending;
  }
  json::object message{{"id", pending->id}, {"method", method}};
  message["params"] = std::move(params);
  std::stop_source sending;
  background_.spawn(
      send_request(transport_, prepare(std::move(message), options.headers), pending, sending.get_token()));

  auto reply = co_await await_reply(*pending, options);
  // On modern HTTP, closing the response is the cancellation. A probe or a handshake is never cancelled.
  const bool closing_cancels = is_modern() && kind_ == TransportKind::http;
  if (!pending->reply && !closing_cancels && method != "initialize" && method != "server/discover") {
    post({{"method", "notifications/cancelled"},
          {"params", json::object{{"requestId", pending->id}, {"reason", "the client stopped waiting"}}}});
  }
  sending.request_stop();
  inbox_->forget(pending->id);
  co_return reply;
}

Async<Outcome<json::object>> Session::await_reply(Pending& pending, const CallOptions& options) {
  auto started = Steady::now();
  auto last_activity = started;
  for (;;) {
    for (; !pending.progress.empty(); pending.progress.pop_front()) {
      last_activity = Steady::now();
      if (options.caller != nullptr) {
        options.caller->on_progress(pending.progress.front());
      }
    }
    if (pending.reply) {
      co_return std::move(*pending.reply);
    }
    if (options.stop.stop_requested()) {
      co_return fault(FaultKind::stopped, "the call was cancelled", true);
    }
    if (!pending.questions.empty()) {
      co_await answer_question(pending, options);
      started = last_activity = Steady::now();
      continue;
    }
    std::optional<Duration> time_left;
    if (options.timeout) {
      const auto deadline =
          std::min(last_activity + *options.timeout, started + *options.timeout * max_timeout_factor);
      time_left = std::chrono::ceil<Duration>(deadline - Steady::now());
      if (*time_left <= Duration::zero()) {
        co_return std::unexpected(timeout_fault(std::chrono::round<Duration>(deadline - started)));
      }
    }
    co_await pending.changed.wait(options.stop, time_left);
  }
}

Async<> Session::answer_question(Pending& pending, const CallOptions& options) {
  const json::object question = pending.questions.front();
  StopScope scope(background_.executor(), options.stop);
  const std::stop_callback on_cancelled(pending.question_cancelled.get_token(),
                                        [&scope] { scope.request_stop(); });
  json::object result = co_await options.caller->elicit(object_at(question, "params"), scope.token());
  if (!pending.question_cancelled.stop_requested()) {
    post({{"id", question.at("id")}, {"result", std::move(result)}});
  }
  pending.questions.pop_front();
  pending.question_cancelled = {};
}

Fault Session::timeout_fault(Duration waited) const {
  std::string message =
      fmt::format("it did not answer within {} s", std::chrono::duration<double>(waited).count());
  if (!inbox_->stray_text().empty()) {
    message += ", and sent text that is not JSON-RPC: " + inbox_->stray_text();
  }
  return {.kind = FaultKind::timed_out, .message = std::move(message), .may_have_run = true};
}

void Session::take(const json::object& message) {
  const std::string_view method = string_at(message, "method");
  const json::value* id = message.if_contains("id");
  if (id != nullptr && method == "ping") {
    post({{"id", *id}, {"result", json::object{}}});
  } else if (id != nullptr && method == "elicitation/create") {
    post({{"id", *id}, {"result", json::object{{"action", "cancel"}}}});
  } else if (id != nullptr) {
    post({{"id", *id},
          {"error", json::object{{"code", rpc_code::method_not_found}, {"message", "Method not found"}}}});
  } else if (method == "notifications/cancelled") {
    const auto subscription = subscription_.lock();
    if (subscription && integer_at(object_at(message, "params"), "requestId") == subscription->id) {
      subscription->settle(json::object{});
    }
  } else if (on_notice) {
    on_notice(method);
  }
}

void Session::post(json::object message) {
  constexpr std::size_t max_backlog = 256;
  if (posts_.size() >= max_backlog) {
    inbox_->close({.kind = FaultKind::garbled, .message = "it flooded the connection with requests"});
  }
  if (is_open()) {
    posts_.spawn(send_posted(shared_from_this(), prepare(std::move(message))));
  }
}

Async<> Session::send_posted(std::shared_ptr<Session> self, Outgoing message) {
  StopScope scope(self->background_.executor(), {});
  scope.stop_after(std::chrono::seconds(30));
  std::ignore = co_await self->transport_->send(std::move(message), scope.token());
}

Async<> Session::close() {
  const auto keep_alive = shared_from_this();
  if (!std::exchange(closing_, true)) {
    inbox_->close({.kind = FaultKind::connection, .message = "the Engine closed the connection"});
    co_await transport_->close();
    close_done_ = true;
    closed_.notify_all();
  }
  while (!close_done_) {
    co_await closed_.wait();
  }
}

}  // namespace engine::connectors::mcp
