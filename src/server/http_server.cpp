#include "server/http_server.hpp"

#include <deque>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <fmt/format.h>

#include "base/log.hpp"
#include "server/connection.hpp"

namespace engine::server {

namespace asio = boost::asio;
using asio::ip::tcp;

constexpr std::size_t max_refused_open = 32;

class HttpServer::Acceptor : public tcp::acceptor {
 public:
  using tcp::acceptor::acceptor;
};

HttpServer::HttpServer(Executor executor, Router& router, std::size_t max_connections)
    : listener_(std::move(executor)), router_(router), max_connections_(max_connections) {}

HttpServer::~HttpServer() = default;

Result<std::string> HttpServer::listen(const std::string& host, std::uint16_t port) try {
  const auto endpoints =
      tcp::resolver(listener_.executor()).resolve(host, std::to_string(port), tcp::resolver::passive);
  acceptor_ = std::make_unique<Acceptor>(listener_.executor(), endpoints.begin()->endpoint());
  return start_accepting(host);
} catch (const boost::system::system_error& failure) {
  return fail(ErrorCode::unavailable,
              fmt::format("cannot listen on {} port {} (ENGINE_HOST, ENGINE_PORT): {}", host, port,
                          failure.code().message()));
}

Result<std::string> HttpServer::listen(FileDescriptor socket) try {
  // Asio needs the protocol only to open a socket, so this serves for IPv6 too.
  acceptor_ = std::make_unique<Acceptor>(listener_.executor(), tcp::v4(), socket.release());
  return start_accepting(acceptor_->local_endpoint().address().to_string());
} catch (const boost::system::system_error& failure) {
  return fail(ErrorCode::unavailable,
              "cannot listen on the socket that was passed: " + failure.code().message());
}

Async<bool> HttpServer::wait_until_unused(Duration duration, std::stop_token stop) {
  while (!stop.stop_requested()) {
    const auto timeout = connections_.size() == 0 ? std::optional(duration) : std::nullopt;
    if (co_await connections_.changed().wait(stop, timeout) == Wake::timed_out) {
      co_return true;
    }
  }
  co_return false;
}

void HttpServer::stop_accepting() {
  acceptor_->close();
}

Async<> HttpServer::close(Duration limit) {
  stop_accepting();
  StopScope grace(listener_.executor(), {});
  grace.stop_after(limit);
  while (open_requests_.count > 0 && !grace.timed_out()) {
    co_await open_requests_.one_ended.wait(grace.token());
  }
}

std::string HttpServer::start_accepting(const std::string& host) {
  // Without either of these, `accept` could block.
  acceptor_->non_blocking(true);
  acceptor_->set_option(tcp::acceptor::enable_connection_aborted(true));
  listener_.spawn(accept_connections());
  const std::string shown_host = host.contains(':') ? fmt::format("[{}]", host) : host;
  return fmt::format("http://{}:{}", shown_host, acceptor_->local_endpoint().port());
}

// async_accept takes a client from the kernel's queue some time before it completes. An Engine that exited as
// idle in between would lose that client, so this waits and then accepts.
Async<> HttpServer::accept_connections() {
  // Closing a refused client at once would reset it before it has read the answer, so the latest stay open.
  std::deque<tcp::socket> refused;
  while (acceptor_->is_open()) {
    boost::system::error_code problem;
    tcp::socket socket(listener_.executor());
    acceptor_->accept(socket, problem);
    if (!problem && connections_.size() >= max_connections_) {
      refuse_connection(refused.emplace_back(std::move(socket)), max_connections_);
      if (refused.size() > max_refused_open) {
        refused.pop_front();
      }
      co_await yield_to_loop();
    } else if (!problem) {
      connections_.spawn(serve_connection(std::move(socket), router_, open_requests_));
      co_await yield_to_loop();
    } else if (problem == asio::error::would_block) {
      co_await acceptor_->async_wait(tcp::acceptor::wait_read,
                                     asio::redirect_error(asio::use_awaitable, problem));
    } else if (problem != asio::error::connection_aborted) {
      // Most likely there are no descriptors left, and trying again at once would spin.
      log::warning("server", "cannot accept a connection: " + problem.message());
      co_await sleep_for(std::chrono::milliseconds(100));
    }
  }
}

}  // namespace engine::server
