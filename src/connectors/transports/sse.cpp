#include "base/task_group.hpp"
#include "base/text.hpp"
#include "connectors/transports/transports.hpp"
#include "net/sse_parser.hpp"
#include "net/url.hpp"

namespace engine::connectors::mcp {

namespace {

class Sse final : public Transport {
 public:
  Sse(Executor executor, HttpEndpoint endpoint, std::shared_ptr<Inbox> inbox)
      : reader(std::move(executor)), endpoint_(std::move(endpoint)), inbox_(std::move(inbox)) {}

  static Async<> run(std::shared_ptr<Sse> self) {
    self->inbox_->close(co_await self->read_stream());
    self->changed_.notify_all();
  }

  /// Waits for the event that says where to send messages.
  Async<Outcome<>> until_ready(std::stop_token stop) {
    while (message_url_.empty() && !inbox_->closed()) {
      if (co_await changed_.wait(stop) == Wake::stopped) {
        co_await close();
        co_return fault(FaultKind::stopped, "connecting was cancelled");
      }
    }
    if (const auto& cause = inbox_->closed()) {
      co_return std::unexpected(*cause);
    }
    co_return Outcome<>{};
  }

  Async<Outcome<>> send(Outgoing message, std::stop_token stop) override {
    net::HttpRequest request{.method = "POST",
                             .url = message_url_,
                             .headers = std::move(message.headers),
                             .body = std::move(message.text)};
    request.headers.push_back({"Content-Type", "application/json"});
    auto response = co_await endpoint_.open(std::move(request), std::move(stop));
    if (response) {
      co_return Outcome<>{};
    }
    if (response.error().http_status == 404) {
      response.error().kind = FaultKind::session_expired;
    }
    co_return std::unexpected(response.error());
  }

  Async<> close() override {
    reader.cancel();
    co_return;
  }

  TaskGroup reader;

 private:
  /// Returns why the stream ended.
  Async<Fault> read_stream() {
    net::HttpRequest request{.headers = {{"Accept", "text/event-stream"}}};
    auto stream = co_await endpoint_.open(std::move(request), reader.token());
    if (!stream) {
      co_return stream.error();
    }
    if (!is_event_stream(*stream)) {
      co_return Fault{.kind = FaultKind::garbled, .message = "its address does not give an event stream"};
    }
    net::SseParser parser(max_message_bytes);
    while (!inbox_->closed() && !parser.overflowed()) {
      const auto bytes = co_await stream->read();
      if (!bytes || bytes->empty()) {
        co_return bytes ? Fault{.message = "it closed the event stream"} : fault_of(bytes.error());
      }
      parser.feed(*bytes);
      while (const auto event = co_await next_event(parser)) {
        co_await take(*event);
      }
    }
    co_return oversize_fault();
  }

  Async<> take(net::SseEvent event) {
    if (event.name == "message") {
      co_await inbox_->receive(event.data);
    } else if (event.name == "endpoint") {
      message_url_ = net::resolve_url(endpoint_.url, trim(event.data)).value_or("");
      if (!net::have_same_origin(message_url_, endpoint_.url)) {
        inbox_->close(
            {.kind = FaultKind::garbled, .message = "it asked for messages to go to another origin"});
      }
      changed_.notify_all();
    }
  }

  HttpEndpoint endpoint_;
  std::shared_ptr<Inbox> inbox_;
  std::string message_url_;
  Signal changed_;
};

}  // namespace

Async<Opened> open_sse(HttpEndpoint endpoint, std::shared_ptr<Inbox> inbox, std::stop_token stop) {
  const Executor executor = co_await boost::asio::this_coro::executor;
  const auto transport = std::make_shared<Sse>(executor, std::move(endpoint), std::move(inbox));
  transport->reader.spawn(Sse::run(transport));
  CO_TRY(co_await transport->until_ready(std::move(stop)));
  co_return transport;
}

}  // namespace engine::connectors::mcp
