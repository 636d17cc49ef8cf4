#include "server/connection.hpp"

#include <array>
#include <limits>

#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/pchars.hpp>
#include <fmt/format.h>

#include "base/ids.hpp"
#include "base/text.hpp"
#include "net/request_parsing.hpp"

namespace engine::server {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

constexpr std::size_t header_limit = 64 * 1024;
constexpr std::size_t header_read_size = 2048;
constexpr std::size_t body_read_size = 64 * 1024;
constexpr std::size_t slow_to_free_bytes = 8U << 20U;
// Longer than the 60 s for which load balancers commonly keep an idle connection.
constexpr Duration stall_limit = std::chrono::seconds(75);
constexpr Duration linger_limit = std::chrono::seconds(5);

class CountedRequest {
 public:
  explicit CountedRequest(OpenRequests& open) : open_(open) { ++open_.count; }
  CountedRequest(const CountedRequest&) = delete;
  CountedRequest& operator=(const CountedRequest&) = delete;
  ~CountedRequest() {
    --open_.count;
    open_.one_ended.notify_all();
  }

 private:
  OpenRequests& open_;
};

Response unreadable_request(error_code problem) {
  if (problem == http::error::header_limit) {
    Response response =
        error_response({ErrorCode::too_large, "The request's headers are larger than 64 KiB"});
    response.status = 431;
    return response;
  }
  return error_response({ErrorCode::invalid_request, "The request is not valid HTTP: " + problem.message()});
}

/// Browsers and curl leave brackets, UTF-8 and more as they are, although RFC 3986 forbids them in a target.
std::string strictly_encoded(std::string_view target) {
  std::string encoded;
  for (const char byte : target) {
    if (boost::urls::pchars(byte) || byte == '/' || byte == '?' || byte == '%') {
      encoded += byte;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(byte));
    }
  }
  return encoded;
}

std::string response_head(const Response& response, std::string_view request_id, bool is_chunked,
                          bool is_reusable) {
  const std::string_view reason = http::obsolete_reason(http::int_to_status(response.status));
  std::string head =
      fmt::format("HTTP/1.1 {} {}\r\nX-Request-Id: {}\r\n", response.status, reason, request_id);
  for (auto [name, value] : response.headers) {
    std::erase_if(value, [](char character) { return character == '\r' || character == '\n'; });
    head += fmt::format("{}: {}\r\n", name, value);
  }
  if (is_chunked) {
    head += "Transfer-Encoding: chunked\r\n";
  } else if (response.stream_length) {
    head += fmt::format("Content-Length: {}\r\n", *response.stream_length);
  } else if (!response.stream && response.status != 204) {
    head += fmt::format("Content-Length: {}\r\n", response.body.size());
  }
  return head + (is_reusable ? "\r\n" : "Connection: close\r\n\r\n");
}

class Connection : public Client {
 public:
  Connection(tcp::socket socket, Router& router, OpenRequests& open_requests)
      : socket_(std::move(socket)),
        watchdog_(socket_.get_executor()),
        router_(router),
        open_requests_(open_requests) {}

  Async<> serve() {
    socket_.set_option(tcp::no_delay(true), failure_);
    while (co_await serve_request()) {
    }
    if (!failure_) {
      co_await linger();
    }
  }

  Async<Result<std::string>> read_some(std::uint64_t limit) override {
    if (parser_->content_length().value_or(0) > limit) {
      co_return body_too_large(limit);
    }
    if (std::exchange(expects_continue_, false)) {
      co_await send("HTTP/1.1 100 Continue\r\n\r\n");
    }
    std::string part;
    while (part.empty() && !parser_->is_done()) {
      if (const error_code problem = parse_body(part)) {
        co_return fail(ErrorCode::invalid_request,
                       "The request's body is not valid HTTP: " + problem.message());
      }
      if (part.empty() && !parser_->is_done()) {
        close_after(stall_limit);
        co_await receive(
            std::min<std::uint64_t>(body_read_size, parser_->content_length_remaining().value_or(limit)));
        watchdog_.cancel();
      }
      if (failure_) {
        co_return fail(ErrorCode::invalid_request, "The connection ended before the request's body did");
      }
    }
    body_size_ += part.size();
    co_return body_size_ > limit ? body_too_large(limit) : Result<std::string>(std::move(part));
  }

  /// Peeks for the end of input, since a write to a client that has left may seem to succeed.
  std::stop_token watch() override {
    const std::stop_source client_gone;
    const auto byte = std::make_shared<char>();
    socket_.async_receive(asio::buffer(byte.get(), 1), tcp::socket::message_peek,
                          [client_gone, byte](error_code problem, std::size_t /*count*/) {
                            if (problem && problem != asio::error::operation_aborted) {
                              client_gone.request_stop();
                            }
                          });
    is_watching_ = true;
    return client_gone.get_token();
  }

 private:
  static std::unexpected<Error> body_too_large(std::uint64_t limit) {
    return fail(ErrorCode::too_large, fmt::format("The request's body is larger than {} MiB", limit >> 20U));
  }

  /// Returns whether the connection can take another request.
  Async<bool> serve_request() {
    Request request{.id = new_id("req"), .client = this};
    error_code problem = co_await read_header();
    if (failure_) {
      co_return false;
    }
    if (!problem) {
      problem = describe(request);
    }
    const CountedRequest counted(open_requests_);
    Response response = problem ? unreadable_request(problem) : co_await router_.respond(request);
    // HTTP/1.0 has no chunks: there, closing the connection ends a stream.
    const bool is_chunked = response.stream && !response.stream_length && parser_->get().version() >= 11;
    const bool is_reusable =
        !problem && parser_->is_done() && parser_->keep_alive() && parser_->get().version() >= 11;
    parser_.reset();
    buffer_.shrink_to_fit();

    const std::string head = response_head(response, request.id, is_chunked, is_reusable);
    if (request.method == "HEAD") {
      co_await send(head);
    } else if (response.stream) {
      co_await send_stream(head, response.stream, is_chunked);
    } else {
      co_await send(head, response.body);
    }
    if (std::exchange(is_watching_, false) && !failure_) {
      socket_.cancel();
    }
    if (response.file || response.body.size() > slow_to_free_bytes) {
      response.stream = nullptr;
      co_await off_loop([&] {
        response.file.reset();
        std::string().swap(response.body);
      });
    }
    co_return is_reusable && !failure_;
  }

  Async<error_code> read_header() {
    parser_.emplace();
    parser_->header_limit(header_limit);
    parser_->body_limit(std::numeric_limits<std::uint64_t>::max());
    body_size_ = 0;
    close_after(stall_limit);
    error_code problem = http::error::need_more;
    for (bool has_input = buffer_.size() > 0; problem == http::error::need_more && !failure_;
         has_input = false) {
      if (!has_input) {
        co_await receive(header_read_size);
      }
      buffer_.consume(parser_->put(buffer_.data(), problem));
    }
    watchdog_.cancel();
    co_return problem;
  }

  error_code describe(Request& request) {
    const auto& message = parser_->get();
    const std::string encoded = strictly_encoded(message.target());
    const auto target = boost::urls::parse_origin_form(encoded);
    if (!target) {
      return http::error::bad_target;
    }
    request.method = message.method_string();
    request.segments.assign(target->segments().begin(), target->segments().end());
    for (const auto& parameter : target->params()) {
      request.parameters[parameter.key] = parameter.value;
    }
    for (const auto& field : message) {
      request.headers[ascii_lower(field.name_string())] = field.value();
    }
    expects_continue_ = equals_ignoring_case(message[http::field::expect], "100-continue");
    return {};
  }

  /// Moves what has been received of the body to `part`.
  error_code parse_body(std::string& part) {
    part.resize(buffer_.size());
    auto& body = parser_->get().body();
    body.data = part.data();
    body.size = part.size();
    error_code problem;
    if (buffer_.size() >= net::min_bytes_for(*parser_)) {
      parser_->eager(true);
      buffer_.consume(parser_->put(buffer_.data(), problem));
    }
    part.resize(part.size() - body.size);
    if (problem == http::error::need_more) {
      // What is left over is the unfinished size line of a chunk, or trailers.
      return buffer_.size() > header_limit ? error_code(http::error::header_limit) : error_code();
    }
    return problem;
  }

  Async<> send_stream(std::string_view head, const ChunkSource& source, bool is_chunked) {
    const std::stop_token client_gone = watch();
    co_await send(head);
    std::string chunk;
    do {
      chunk = co_await source(client_gone);
      if (client_gone.stop_requested()) {
        failure_ = asio::error::eof;
      } else if (is_chunked) {
        co_await send(fmt::format("{:x}\r\n", chunk.size()), chunk, "\r\n");
      } else {
        co_await send(chunk);
      }
    } while (!chunk.empty() && !failure_);
  }

  Async<> send(std::string_view first, std::string_view second = {}, std::string_view third = {}) {
    const std::array parts{asio::buffer(first), asio::buffer(second), asio::buffer(third)};
    const auto extend_while_moving = [this](error_code problem, std::size_t /*sent*/) {
      close_after(stall_limit);
      return problem ? 0 : 4 * body_read_size;
    };
    co_await asio::async_write(socket_, parts, extend_while_moving,
                               asio::redirect_error(asio::use_awaitable, failure_));
    watchdog_.cancel();
  }

  Async<> receive(std::size_t size) {
    buffer_.commit(co_await socket_.async_read_some(buffer_.prepare(size),
                                                    asio::redirect_error(asio::use_awaitable, failure_)));
  }

  /// Closing with unread input resets the connection, and a client who is still sending would lose the
  /// response.
  Async<> linger() {
    socket_.shutdown(tcp::socket::shutdown_send, failure_);
    close_after(linger_limit);
    while (!failure_) {
      buffer_.clear();
      co_await receive(body_read_size);
    }
  }

  void close_after(Duration limit) {
    watchdog_.set(limit, [this] { socket_.close(); });
  }

  tcp::socket socket_;
  /// Set once the socket is unusable.
  error_code failure_;
  Alarm watchdog_;
  Router& router_;
  OpenRequests& open_requests_;
  boost::beast::flat_buffer buffer_;
  std::optional<http::request_parser<http::buffer_body>> parser_;
  std::uint64_t body_size_ = 0;
  bool expects_continue_ = false;
  bool is_watching_ = false;
};

}  // namespace

Async<> serve_connection(tcp::socket socket, Router& router, OpenRequests& open_requests) {
  Connection connection(std::move(socket), router, open_requests);
  co_await connection.serve();
}

void refuse_connection(tcp::socket& socket, std::size_t max_connections) {
  const Response response = error_response(
      {ErrorCode::unavailable,
       fmt::format("{} clients are connected, which is all that the limit on open files allows",
                   max_connections),
       {{"reason", "too_many_connections"}}});
  const std::string text = response_head(response, new_id("req"), false, false) + response.body;
  // The send buffer of a new socket has room for this.
  error_code ignored;
  socket.send(asio::buffer(text), 0, ignored);
  socket.shutdown(tcp::socket::shutdown_send, ignored);
}

}  // namespace engine::server
