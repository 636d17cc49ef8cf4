#include <fmt/format.h>

#include "base/task_group.hpp"
#include "base/text.hpp"
#include "connectors/transports/transports.hpp"
#include "net/sse_parser.hpp"

namespace engine::connectors::mcp {

namespace {

using namespace std::chrono_literals;

constexpr int max_failed_reconnects = 5;

/// Where and when a broken event stream is resumed.
struct Resumption {
  std::string last_event_id;
  Duration delay = 1s;
};

class StreamableHttp final : public Transport, public std::enable_shared_from_this<StreamableHttp> {
 public:
  StreamableHttp(Executor executor, HttpEndpoint endpoint, std::shared_ptr<Inbox> inbox)
      : background_(std::move(executor)), endpoint_(std::move(endpoint)), inbox_(std::move(inbox)) {}

  Async<Outcome<>> send(Outgoing message, std::stop_token stop) override {
    net::HttpRequest request{
        .method = "POST", .headers = std::move(message.headers), .body = std::move(message.text)};
    request.headers.push_back({"Content-Type", "application/json"});
    request.headers.push_back({"Accept", "application/json, text/event-stream"});
    auto response = CO_TRY(co_await open(std::move(request), stop));
    if (!message.modern && session_id_.empty()) {
      session_id_ = net::header_value(response.headers(), "Mcp-Session-Id");
    }
    if (!message.id) {
      co_return Outcome<>{};
    }
    if (is_event_stream(response)) {
      co_return co_await follow_reply(std::move(response), *message.id, !message.modern, stop);
    }
    co_return co_await read_reply(std::move(response), *message.id);
  }

  Async<> begin_session(std::string version, std::stop_token stop) override {
    version_ = std::move(version);
    background_.spawn(listen(shared_from_this()));
    // Messages sent before this stream opens are lost, so wait for it. The wait is short, because some
    // servers hold back the response headers until the first event.
    co_await listening_.wait(std::move(stop), 1s);
  }

  Async<> close() override {
    background_.cancel();
    if (!session_id_.empty()) {
      StopScope scope(background_.executor(), {});
      scope.stop_after(1s);
      net::HttpRequest request{.method = "DELETE", .headers = {{"MCP-Protocol-Version", version_}}};
      std::ignore = co_await open(std::move(request), scope.token());
    }
  }

 private:
  Async<Outcome<net::HttpStream>> open(net::HttpRequest request, std::stop_token stop) {
    const bool in_session = !session_id_.empty();
    if (in_session) {
      request.headers.push_back({"Mcp-Session-Id", session_id_});
    }
    auto response = co_await endpoint_.open(std::move(request), std::move(stop));
    if (!response && in_session) {
      // The specification says 404, but servers built on the SDK's examples say 400.
      Fault& refusal = response.error();
      if (refusal.http_status == 404 ||
          (refusal.http_status == 400 && ascii_lower(refusal.message).contains("session"))) {
        refusal.kind = FaultKind::session_expired;
      }
    }
    co_return response;
  }

  Async<Outcome<net::HttpStream>> open_events(const Resumption& resumption, std::stop_token stop) {
    net::HttpRequest request{
        .headers = {{"Accept", "text/event-stream"}, {"MCP-Protocol-Version", version_}}};
    if (!resumption.last_event_id.empty()) {
      request.headers.push_back({"Last-Event-ID", resumption.last_event_id});
    }
    auto response = CO_TRY(co_await open(std::move(request), std::move(stop)));
    if (!is_event_stream(response)) {
      co_return fault(FaultKind::rejected, "it offers no event stream");
    }
    co_return response;
  }

  Async<Outcome<>> read_reply(net::HttpStream response, std::int64_t id) {
    const auto body = co_await response.read_all(max_message_bytes);
    if (!body) {
      co_return std::unexpected(fault_of(body.error()));
    }
    co_await inbox_->receive(*body, id);
    if (inbox_->awaits(id)) {
      co_return fault(FaultKind::garbled,
                      fmt::format("its HTTP {} response is not a JSON-RPC reply: {}", response.status(),
                                  excerpt_of(*body)),
                      true);
    }
    co_return Outcome<>{};
  }

  /// Delivers events until the stream ends or `carrier` has its reply.
  Async<Outcome<>> read_events(net::HttpStream stream, std::optional<std::int64_t> carrier,
                               Resumption& resumption) {
    net::SseParser parser(max_message_bytes);
    while (!inbox_->closed() && (!carrier || inbox_->awaits(*carrier))) {
      const auto bytes = co_await stream.read();
      if (!bytes) {
        co_return std::unexpected(fault_of(bytes.error()));
      }
      if (bytes->empty()) {
        co_return fault(FaultKind::connection, "it ended the response without a reply", true);
      }
      parser.feed(*bytes);
      while (const auto event = co_await next_event(parser)) {
        if (event->name == "message") {
          co_await inbox_->receive(event->data, carrier);
        }
      }
      if (parser.overflowed()) {
        co_return std::unexpected(oversize_fault());
      }
      if (!parser.last_event_id().empty()) {
        resumption.last_event_id = parser.last_event_id();
      }
      resumption.delay = std::clamp<Duration>(parser.retry().value_or(resumption.delay), 50ms, 1h);
    }
    co_return Outcome<>{};
  }

  Async<Outcome<>> follow_reply(net::HttpStream stream, std::int64_t id, bool resumable,
                                std::stop_token stop) {
    Resumption resumption;
    auto ending = co_await read_events(std::move(stream), id, resumption);
    // A server may close the stream on purpose any number of times; the request's timeout bounds that.
    for (int failures = 0;
         failures < max_failed_reconnects && resumable && !resumption.last_event_id.empty();) {
      if (ending || ending.error().kind != FaultKind::connection ||
          !co_await sleep_for(resumption.delay, stop)) {
        break;
      }
      auto reopened = co_await open_events(resumption, stop);
      if (reopened) {
        failures = 0;
        ending = co_await read_events(std::move(*reopened), id, resumption);
      } else {
        failures += reopened.error().kind == FaultKind::connection ? 1 : max_failed_reconnects;
      }
    }
    co_return ending;
  }

  /// The optional stream for messages that belong to no request.
  static Async<> listen(std::shared_ptr<StreamableHttp> self) {
    const std::stop_token stop = self->background_.token();
    Resumption resumption;
    for (int failures = 0; failures < max_failed_reconnects; ++failures) {
      const auto started = std::chrono::steady_clock::now();
      auto stream = co_await self->open_events(resumption, stop);
      self->listening_.notify_all();
      if (stream) {
        std::ignore = co_await self->read_events(std::move(*stream), std::nullopt, resumption);
      } else if (stream.error().kind != FaultKind::connection) {
        co_return;
      }
      if (std::chrono::steady_clock::now() - started > 30s) {
        failures = 0;
      }
      if (self->inbox_->closed() || !co_await sleep_for(resumption.delay * (1 << failures), stop)) {
        co_return;
      }
    }
  }

  TaskGroup background_;
  HttpEndpoint endpoint_;
  std::shared_ptr<Inbox> inbox_;
  std::string session_id_;
  std::string version_;
  Signal listening_;
};

}  // namespace

std::shared_ptr<Transport> open_streamable_http(Executor executor, HttpEndpoint endpoint,
                                                std::shared_ptr<Inbox> inbox) {
  return std::make_shared<StreamableHttp>(std::move(executor), std::move(endpoint), std::move(inbox));
}

}  // namespace engine::connectors::mcp
