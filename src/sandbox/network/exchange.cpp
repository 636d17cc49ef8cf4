#include "sandbox/network/exchange.hpp"

#include <algorithm>
#include <array>
#include <span>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <fmt/format.h>
#include <sys/socket.h>

#include "base/text.hpp"
#include "sandbox/network/gateway.hpp"

namespace engine::sandbox {
namespace {

namespace http = boost::beast::http;

constexpr std::uint32_t max_head = 64U << 10U;
constexpr std::uint64_t max_body_mib = 32;
constexpr std::size_t max_host = 255;
constexpr std::chrono::minutes max_silence(10);

/// Hop-by-hop headers describe one connection, so they are not forwarded.
constexpr auto hop_headers =
    std::to_array<std::string_view>({"connection", "keep-alive", "proxy-authorization", "proxy-connection",
                                     "te", "trailer", "transfer-encoding", "upgrade"});
/// HttpClient sets these itself, or would decode the response for them.
constexpr auto client_headers =
    std::to_array<std::string_view>({"accept-encoding", "content-length", "expect", "host"});

bool is_among(std::span<const std::string_view> names, std::string_view name) {
  return std::ranges::count(names, ascii_lower(name)) > 0;
}

std::string status_line(int status) {
  const std::string_view reason = http::obsolete_reason(http::int_to_status(static_cast<unsigned>(status)));
  return fmt::format("HTTP/1.1 {} {}\r\nConnection: close\r\n", status, reason);
}

/// What the proxy answers in place of the host.
struct Failure {
  int status = 0;
  std::string reason;
};
using Outcome = std::expected<void, Failure>;

Async<> pump(net::Pipe& from, net::Pipe& to, StopScope& tunnel) {
  for (std::string bytes; !(bytes = co_await from.read(tunnel.token())).empty();) {
    if (!co_await to.write(std::move(bytes), tunnel.token())) {
      tunnel.request_stop();
      break;
    }
  }
  shutdown(to.descriptor(), SHUT_WR);
}

class Exchange {
 public:
  Exchange(net::Pipe client, Gateway& gateway, HostGate& gate, std::stop_token stop)
      : client_(std::move(client)), gateway_(gateway), gate_(gate), stop_(std::move(stop)) {
    parser_.header_limit(max_head);
    parser_.body_limit(max_body_mib << 20U);
  }

  Async<> run() {
    if (const Outcome served = co_await serve(); !served) {
      co_await answer(served.error());
    }
  }

 private:
  Async<Outcome> serve() {
    CO_TRY(co_await read_request(/*whole=*/false));
    const bool is_tunnel = parser_.get().method() == http::verb::connect;
    const auto url = net::Url::parse_web((is_tunnel ? "https://" : "") + std::string(parser_.get().target()));
    if (!url || url->host.size() > max_host) {
      co_return std::unexpected(
          Failure{400, "a request needs a whole http URL, or CONNECT with a host and a port"});
    }
    if (const auto admitted = co_await gate_.admit(*url, stop_); !admitted) {
      co_return std::unexpected(Failure{403, admitted.error().message});
    }
    if (is_tunnel) {
      co_return co_await tunnel(*url);
    }
    co_return co_await forward(*url);
  }

  Async<Outcome> read_request(bool whole) {
    while (whole ? !parser_.is_done() : !parser_.is_header_done()) {
      boost::system::error_code error = http::error::need_more;
      if (!unread_.empty()) {
        unread_.erase(0, parser_.put(boost::asio::buffer(unread_), error));
      }
      if (error == http::error::body_limit) {
        co_return std::unexpected(
            Failure{413, fmt::format("over plain HTTP, a request may have {} MiB at most", max_body_mib)});
      }
      if (error == http::error::need_more && unread_.size() <= max_head) {
        const std::string more = co_await client_.read(stop_);
        if (more.empty()) {
          co_return std::unexpected(Failure{400, "the request was cut short"});
        }
        unread_ += more;
      } else if (error) {
        co_return std::unexpected(Failure{400, "the request is not valid HTTP: " + error.message()});
      }
    }
    co_return Outcome();
  }

  Async<Outcome> tunnel(net::Url url) {
    auto socket = co_await gateway_.tcp.connect(url.host, url.port, gateway_.policy, stop_);
    if (!socket) {
      co_return not_reached(url, socket.error());
    }
    const Executor executor = co_await boost::asio::this_coro::executor;
    net::Pipe server(executor, std::move(*socket));
    co_await client_.write("HTTP/1.1 200 Connection established\r\n\r\n", stop_);
    co_await server.write(std::move(unread_), stop_);
    StopScope both_ways(executor, stop_);
    std::vector<Async<>> pumps;
    pumps.push_back(pump(client_, server, both_ways));
    pumps.push_back(pump(server, client_, both_ways));
    co_await run_together(std::move(pumps));
    co_return Outcome();
  }

  Async<Outcome> forward(net::Url url) {
    auto& received = parser_.get();
    if (equals_ignoring_case(received[http::field::expect], "100-continue")) {
      co_await client_.write("HTTP/1.1 100 Continue\r\n\r\n", stop_);
    }
    CO_TRY(co_await read_request(/*whole=*/true));
    net::HttpRequest request{.method = std::string(received.method_string()),
                             .url = url.text,
                             .body = std::move(received.body()),
                             .idle_timeout = max_silence,
                             .policy = gateway_.policy};
    for (const auto& field : received) {
      if (!is_among(hop_headers, field.name_string()) && !is_among(client_headers, field.name_string())) {
        request.headers.push_back({std::string(field.name_string()), std::string(field.value())});
      }
    }
    auto response = co_await gateway_.http.open(std::move(request), stop_);
    if (!response) {
      co_return not_reached(url, response.error());
    }
    co_await relay(std::move(*response));
    co_return Outcome();
  }

  Async<> relay(net::HttpStream response) {
    // What came in chunks goes on in chunks, so that the client can tell if it is cut short.
    const bool is_chunked =
        !net::header_value(response.headers(), "Transfer-Encoding").empty() && parser_.get().version() >= 11;
    std::string head = status_line(response.status()) + (is_chunked ? "Transfer-Encoding: chunked\r\n" : "");
    for (const auto& [name, value] : response.headers()) {
      if (!is_among(hop_headers, name)) {
        head += fmt::format("{}: {}\r\n", name, value);
      }
    }
    for (bool goes_on = co_await client_.write(head + "\r\n", stop_); goes_on;) {
      const auto piece = co_await response.read();
      if (!piece) {
        break;
      }
      std::string framed = is_chunked ? fmt::format("{:x}\r\n{}\r\n", piece->size(), *piece) : *piece;
      goes_on = co_await client_.write(std::move(framed), stop_) && !piece->empty();
    }
  }

  std::unexpected<Failure> not_reached(const net::Url& url, const net::HttpError& error) {
    const std::string reason = to_valid_utf8(error.message);
    if (error.kind == net::HttpFailure::blocked) {
      gate_.record_blocked(url, reason);
      return std::unexpected(Failure{403, reason});
    }
    if (error.kind != net::HttpFailure::stopped) {
      gate_.note_problem(url, reason);
    }
    return std::unexpected(Failure{502, reason});
  }

  Async<> answer(Failure failure) {
    const std::string body = fmt::format("The sandbox's proxy did not pass this on: {}\n", failure.reason);
    std::string response =
        fmt::format("{}Content-Type: text/plain; charset=utf-8\r\nContent-Length: {}\r\n\r\n{}",
                    status_line(failure.status), body.size(), body);
    co_await client_.write(std::move(response), stop_);
    // Closing with part of the request unread would reset the connection, and the answer might be lost.
    shutdown(client_.descriptor(), SHUT_WR);
    while (!stop_.stop_requested() && !(co_await client_.read(stop_)).empty()) {
    }
  }

  net::Pipe client_;
  Gateway& gateway_;
  HostGate& gate_;
  std::stop_token stop_;
  http::request_parser<http::string_body> parser_;
  std::string unread_;
};

}  // namespace

Async<> serve_exchange(net::Pipe client, Gateway& gateway, HostGate& gate, std::stop_token stop) {
  Exchange exchange(std::move(client), gateway, gate, std::move(stop));
  co_await exchange.run();
}

}  // namespace engine::sandbox
