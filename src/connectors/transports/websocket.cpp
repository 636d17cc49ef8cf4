#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/ssl/impl/src.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <fmt/format.h>

#include "base/task_group.hpp"
#include "connectors/transports/duplex.hpp"
#include "connectors/transports/transports.hpp"
#include "net/address_policy.hpp"
#include "net/url.hpp"

namespace engine::connectors::mcp {

namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using boost::system::error_code;
using Tcp = asio::ip::tcp;

auto into(error_code& error) {
  return asio::redirect_error(asio::use_awaitable, error);
}

template <class Buffer, class Buffers>
Buffer first_of(const Buffers& buffers) {
  for (auto at = asio::buffer_sequence_begin(buffers); at != asio::buffer_sequence_end(buffers); ++at) {
    if (const Buffer buffer = *at; buffer.size() > 0) {
      return buffer;
    }
  }
  return {};
}

/// TCP with or without TLS as one type, so that Beast is compiled once.
class Wire {
 public:
  using executor_type = Executor;

  explicit Wire(const Executor& executor) : socket_(executor), resolver_(executor) {}

  Async<error_code> connect(const net::Url& url) {
    const auto address = net::IpAddress::parse(url.host);
    const std::string host = address ? address->to_string() : url.host;
    error_code error;
    const auto endpoints = co_await resolver_.async_resolve(host, std::to_string(url.port), into(error));
    if (!error && !closed_) {
      co_await asio::async_connect(socket_, endpoints, into(error));
    }
    if (!error) {
      socket_.set_option(Tcp::no_delay(true), error);
    }
    if (!error && url.scheme == "wss") {
      start_tls(host, !address);
      co_await tls_->async_handshake(asio::ssl::stream_base::client, into(error));
    }
    co_return error;
  }

  void close() {
    error_code ignored;
    closed_ = true;
    resolver_.cancel();
    socket_.close(ignored);
  }

  executor_type get_executor() { return socket_.get_executor(); }

  template <class Buffers, class Handler>
  void async_read_some(const Buffers& buffers, Handler&& handler) {
    const auto buffer = first_of<asio::mutable_buffer>(buffers);
    Done done(std::forward<Handler>(handler));
    tls_ ? tls_->async_read_some(buffer, std::move(done)) : socket_.async_read_some(buffer, std::move(done));
  }

  template <class Buffers, class Handler>
  void async_write_some(const Buffers& buffers, Handler&& handler) {
    const auto buffer = first_of<asio::const_buffer>(buffers);
    Done done(std::forward<Handler>(handler));
    tls_ ? tls_->async_write_some(buffer, std::move(done))
         : socket_.async_write_some(buffer, std::move(done));
  }

  // Beast finds these two by name.
  friend void beast_close_socket(Wire& wire) { wire.close(); }
  template <class Handler>
  friend void async_teardown(beast::role_type /*role*/, Wire& wire, Handler&& handler) {
    wire.close();
    asio::post(wire.get_executor(), beast::bind_front_handler(std::forward<Handler>(handler), error_code()));
  }

 private:
  using Done = std::move_only_function<void(error_code, std::size_t)>;

  void start_tls(std::string host, bool is_name) {
    asio::ssl::context context(asio::ssl::context::tls_client);
    context.set_default_verify_paths();
    context.set_verify_mode(asio::ssl::verify_peer);
    tls_ = std::make_unique<asio::ssl::stream<Tcp::socket&>>(socket_, context);
    tls_->set_verify_callback(asio::ssl::host_name_verification(host));
    if (is_name) {
      SSL_ctrl(tls_->native_handle(), SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, host.data());
    }
  }

  Tcp::socket socket_;
  Tcp::resolver resolver_;
  std::unique_ptr<asio::ssl::stream<Tcp::socket&>> tls_;
  bool closed_ = false;
};

class WebSocket final : public Duplex {
 public:
  WebSocket(const Executor& executor, std::shared_ptr<Inbox> inbox)
      : Duplex(std::move(inbox)), reader(executor), stream_(executor) {}

  Async<Outcome<>> connect(net::Url url, net::HttpHeaders headers, std::stop_token stop) {
    const std::stop_callback on_stop(stop, [this] { stream_.next_layer().close(); });
    error_code error = co_await stream_.next_layer().connect(url);
    if (error) {
      co_return fault(FaultKind::connection,
                      fmt::format("{} could not be reached: {}", url.host, error.message()));
    }
    stream_.read_message_max(max_message_bytes);
    stream_.set_option(
        beast::websocket::stream_base::decorator([headers](beast::websocket::request_type& request) {
          request.set("Sec-WebSocket-Protocol", "mcp");
          for (const auto& [name, value] : headers) {
            request.set(name, value);
          }
        }));
    const std::string authority = url.site();
    const std::string target = url.target();
    beast::websocket::response_type response;
    co_await stream_.async_handshake(response, authority, target, into(error));
    if (error == beast::websocket::error::upgrade_declined) {
      co_return fault(FaultKind::rejected,
                      fmt::format("it answered the WebSocket upgrade with HTTP {}", response.result_int()));
    }
    if (error) {
      co_return fault(FaultKind::connection, "the WebSocket upgrade failed: " + error.message());
    }
    co_return Outcome<>{};
  }

  static Async<> read_all(std::shared_ptr<WebSocket> self) {
    while (!self->inbox().closed()) {
      beast::flat_buffer buffer;
      error_code error;
      co_await self->stream_.async_read(buffer, into(error));
      if (error == beast::websocket::error::message_too_big) {
        self->inbox().close(oversize_fault());
      } else if (error) {
        self->inbox().close({.message = "the WebSocket closed: " + error.message()});
      } else {
        co_await self->inbox().receive({static_cast<const char*>(buffer.data().data()), buffer.size()});
      }
    }
  }

  Async<> close() override {
    Alarm deadline(stream_.get_executor());
    deadline.set(std::chrono::seconds(1), [this] { stream_.next_layer().close(); });
    if (stream_.is_open()) {
      error_code ignored;
      co_await stream_.async_close(beast::websocket::close_code::normal, into(ignored));
    }
    stream_.next_layer().close();
  }

  TaskGroup reader;

 private:
  Async<> write(std::string text) override {
    error_code ignored;
    co_await stream_.async_write(asio::buffer(text), into(ignored));
  }

  beast::websocket::stream<Wire, false> stream_;
};

}  // namespace

Async<Opened> open_websocket(std::string url, net::HttpHeaders headers, std::shared_ptr<Inbox> inbox,
                             std::stop_token stop) {
  const Executor executor = co_await asio::this_coro::executor;
  const auto transport = std::make_shared<WebSocket>(executor, std::move(inbox));
  CO_TRY(co_await transport->connect(net::Url::parse(url).value_or(net::Url{}), std::move(headers),
                                     std::move(stop)));
  transport->reader.spawn(WebSocket::read_all(transport));
  co_return transport;
}

}  // namespace engine::connectors::mcp
