#include "sandbox/network/exchange.hpp"

#include <algorithm>
#include <array>
#include <span>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/text.hpp"
#include "net/request_parsing.hpp"
#include "net/server_stream.hpp"
#include "sandbox/network/gateway.hpp"

namespace engine::sandbox {
namespace {

namespace http = boost::beast::http;

constexpr std::uint32_t max_head = 64U << 10U;
constexpr std::uint64_t max_plain_body_mib = 32;
/// What git pushes to the host of a secret can be large, so most of it waits in a file.
constexpr std::uint64_t max_secure_body_mib = 2048;
constexpr std::size_t max_secure_body_in_memory = 1U << 20U;
constexpr std::size_t max_host = 255;
constexpr std::chrono::minutes max_silence(10);
constexpr std::string_view tunnel_is_open = "HTTP/1.1 200 Connection established\r\n\r\n";

/// Hop-by-hop headers describe one connection, so they are not forwarded.
constexpr auto hop_headers =
    std::to_array<std::string_view>({"connection", "keep-alive", "proxy-authorization", "proxy-connection",
                                     "te", "trailer", "transfer-encoding", "upgrade"});
/// HttpClient sets these itself, or would decode the response for them.
constexpr auto client_headers =
    std::to_array<std::string_view>({"accept-encoding", "content-length", "expect", "host"});

constexpr auto encoding_headers = std::to_array<std::string_view>({"content-encoding", "content-length"});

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
  Exchange(net::Pipe client, Gateway& gateway, HostGate& gate, bool ends_tls, std::stop_token stop)
      : client_(std::move(client)),
        gateway_(gateway),
        gate_(gate),
        ends_tls_(ends_tls),
        stop_(std::move(stop)) {}

  Async<> run() {
    if (const Outcome served = co_await serve(); !served) {
      co_await answer(served.error());
    }
  }

 private:
  Async<Outcome> serve() {
    CO_TRY(co_await read_head(max_plain_body_mib));
    const bool is_tunnel = received().method() == http::verb::connect;
    const auto url = net::Url::parse_web((is_tunnel ? "https://" : "") + std::string(received().target()));
    if (!url || url->host.size() > max_host) {
      co_return std::unexpected(
          Failure{400, "a request needs a whole http URL, or CONNECT with a host and a port"});
    }
    if (const auto admitted = co_await gate_.admit(*url, stop_); !admitted) {
      co_return std::unexpected(Failure{403, admitted.error().message});
    }
    if (!is_tunnel) {
      co_return co_await forward(*url);
    }
    if (ends_tls_ && SecretSwap(gateway_.secrets.bound(), *url).applies()) {
      co_return co_await end_tls(*url);
    }
    co_return co_await tunnel(*url);
  }

  http::request<http::string_body>& received() { return parser_->get(); }

  Async<Outcome> read_head(std::uint64_t max_body_mib) {
    max_body_mib_ = max_body_mib;
    parser_.emplace();
    parser_->header_limit(max_head);
    parser_->body_limit(max_body_mib << 20U);
    while (!parser_->is_header_done()) {
      CO_TRY(co_await read_more());
    }
    co_return Outcome();
  }

  Async<Outcome> read_more() {
    boost::system::error_code error = http::error::need_more;
    if (unread_.size() >= net::min_bytes_for(*parser_)) {
      unread_.erase(0, parser_->put(boost::asio::buffer(unread_), error));
    }
    if (error == http::error::body_limit) {
      co_return std::unexpected(
          Failure{413, fmt::format("such a request may have {} MiB at most", max_body_mib_)});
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
    co_return Outcome();
  }

  Async<Outcome> read_body(net::HttpRequest& request) {
    if (equals_ignoring_case(received()[http::field::expect], "100-continue")) {
      co_await client_.write("HTTP/1.1 100 Continue\r\n\r\n", stop_);
    }
    std::string& body = received().body();
    std::shared_ptr<net::BodyFile> spool;
    while (!parser_->is_done()) {
      CO_TRY(co_await read_more());
      if (!spool && max_body_mib_ == max_secure_body_mib && body.size() > max_secure_body_in_memory) {
        spool = std::make_shared<net::BodyFile>(
            FileDescriptor(open(gateway_.trust.folder().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)));
      }
      if (spool) {
        if (write(spool->file.get(), body.data(), body.size()) != std::ssize(body)) {
          co_return std::unexpected(Failure{507, "the Engine's disk could not take the request's body"});
        }
        spool->size += body.size();
        body.clear();
      }
    }
    request.body = std::move(body);
    request.body_file = std::move(spool);
    co_return Outcome();
  }

  Async<Outcome> end_tls(net::Url origin) {
    co_await client_.write(std::string(tunnel_is_open), stop_);
    client_.start_tls(gateway_.trust.identity_of(origin.host), std::exchange(unread_, {}));
    CO_TRY(co_await read_head(max_secure_body_mib));
    const std::string target(received().target());
    const auto named = net::Url::parse_web("https://" + std::string(received()[http::field::host]));
    const auto url = net::Url::parse_web(origin.origin() + target);
    // A server that has several sites would otherwise give the secret to another of them.
    if (!target.starts_with('/') || !url || !named || named->origin() != origin.origin()) {
      co_return std::unexpected(Failure{421, "the request must be for the host that its tunnel leads to"});
    }
    co_return co_await forward(*url);
  }

  Async<Outcome> tunnel(net::Url url) {
    auto socket = co_await gateway_.tcp.connect(url.host, url.port, gateway_.policy, stop_);
    if (!socket) {
      co_return not_reached(url, socket.error());
    }
    const Executor executor = co_await boost::asio::this_coro::executor;
    net::Pipe server(executor, std::move(*socket));
    co_await client_.write(std::string(tunnel_is_open), stop_);
    co_await server.write(std::move(unread_), stop_);
    StopScope both_ways(executor, stop_);
    std::vector<Async<>> pumps;
    pumps.push_back(pump(client_.socket(), server, both_ways));
    pumps.push_back(pump(server, client_.socket(), both_ways));
    co_await run_together(std::move(pumps));
    co_return Outcome();
  }

  Async<Outcome> forward(net::Url url) {
    net::HttpRequest request{.method = std::string(received().method_string()),
                             .url = url.text,
                             .idle_timeout = max_silence,
                             .policy = gateway_.policy};
    CO_TRY(co_await read_body(request));
    SecretSwap secrets(gateway_.secrets.bound(), url);
    for (const auto& field : received()) {
      if (!is_among(hop_headers, field.name_string()) && !is_among(client_headers, field.name_string())) {
        request.headers.push_back(
            {std::string(field.name_string()), secrets.fill(std::string(field.value()))});
      }
    }
    if (secrets.applies()) {
      // With this, HttpClient decodes a body that is compressed all the same, so that no secret hides in it.
      request.headers.push_back({"Accept-Encoding", "identity"});
    }
    auto response = co_await gateway_.http.open(std::move(request), stop_);
    if (!response) {
      co_return not_reached(url, response.error());
    }
    co_await relay(std::move(*response), std::move(secrets));
    co_return Outcome();
  }

  Async<> relay(net::HttpStream response, SecretSwap secrets) {
    const auto has = [&](std::string_view name) {
      return !net::header_value(response.headers(), name).empty();
    };
    const bool is_decoded = secrets.applies() && has("Content-Encoding");
    const bool has_body =
        received().method() != http::verb::head && response.status() != 204 && response.status() != 304;
    // A body of unknown length goes on in chunks, so that the client can tell if it is cut short.
    const bool is_chunked = has_body && (is_decoded || !has("Content-Length")) && received().version() >= 11;
    std::string head = status_line(response.status()) + (is_chunked ? "Transfer-Encoding: chunked\r\n" : "");
    for (const auto& [name, value] : response.headers()) {
      if (!is_among(hop_headers, name) && !(is_decoded && is_among(encoding_headers, name))) {
        head += secrets.mask(fmt::format("{}: {}\r\n", name, value));
      }
    }
    for (bool goes_on = co_await client_.write(head + "\r\n", stop_); goes_on;) {
      const auto piece = co_await response.read();
      if (!piece) {
        co_return;
      }
      std::string bytes = secrets.mask_piece(*piece);
      if (is_chunked && !bytes.empty()) {
        bytes = fmt::format("{:x}\r\n{}\r\n", bytes.size(), bytes);
      }
      bytes += is_chunked && piece->empty() ? "0\r\n\r\n" : "";
      goes_on = co_await client_.write(std::move(bytes), stop_) && !piece->empty();
    }
    co_await client_.close_output(stop_);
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
    co_await client_.close_output(stop_);
    while (!stop_.stop_requested() && !(co_await client_.socket().read(stop_)).empty()) {
    }
  }

  net::ServerStream client_;
  Gateway& gateway_;
  HostGate& gate_;
  bool ends_tls_;
  std::stop_token stop_;
  std::optional<http::request_parser<http::string_body>> parser_;
  std::uint64_t max_body_mib_ = 0;
  std::string unread_;
};

}  // namespace

Async<> serve_exchange(net::Pipe client, Gateway& gateway, HostGate& gate, bool ends_tls,
                       std::stop_token stop) {
  Exchange exchange(std::move(client), gateway, gate, ends_tls, std::move(stop));
  co_await exchange.run();
}

}  // namespace engine::sandbox
