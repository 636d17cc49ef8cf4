#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/async.hpp"
#include "base/files.hpp"
#include "base/task_group.hpp"
#include "server/router.hpp"

namespace engine::server {

/// Counts the requests that are being answered.
struct OpenRequests {
  std::size_t count = 0;
  Signal one_ended;
};

class HttpServer {
 public:
  /// A client past `max_connections` gets a 503.
  HttpServer(Executor executor, Router& router, std::size_t max_connections = SIZE_MAX);
  ~HttpServer();

  /// Starts to accept connections, and returns the address, such as "http://127.0.0.1:8000". Port 0 picks a
  /// free one.
  Result<std::string> listen(const std::string& host, std::uint16_t port);
  /// The same on a TCP socket that listens already.
  Result<std::string> listen(FileDescriptor socket);

  /// Returns once no client has been connected for `duration`, or false on `stop`.
  Async<bool> wait_until_unused(Duration duration, std::stop_token stop);
  /// Takes effect at once. Clients that it has not taken stay queued for whoever else holds the socket.
  void stop_accepting();

  /// Stops accepting, and gives the responses under way until `limit` to be sent.
  Async<> close(Duration limit);

 private:
  class Acceptor;

  std::string start_accepting(const std::string& host);
  Async<> accept_connections();

  TaskGroup listener_;
  Router& router_;
  std::size_t max_connections_;
  std::unique_ptr<Acceptor> acceptor_;
  OpenRequests open_requests_;
  TaskGroup connections_{listener_.executor()};
};

}  // namespace engine::server
