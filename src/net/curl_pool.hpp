#pragma once

#include <memory>
#include <unordered_map>

#include <curl/curl.h>

#include "base/async.hpp"

namespace engine::net {

/// The two places where a system keeps the certificate authorities that it trusts.
enum class Authorities { folder, bundle };

/// libcurl's multi handle, with its sockets and timer on the event loop. It holds the open connections.
class CurlPool {
 public:
  CurlPool(Executor executor, Duration keep_idle);
  CurlPool(const CurlPool&) = delete;
  CurlPool& operator=(const CurlPool&) = delete;
  ~CurlPool();

  /// The handle's CURLOPT_PRIVATE must be its CurlTransfer, which is told when the transfer ends.
  void add(CURL* easy);
  void remove(CURL* easy);

  /// Where a transfer looks first. A connection is reused only by a transfer that looks in the same place.
  Authorities usual_authorities = Authorities::folder;

 private:
  struct Socket;

  static int on_socket(CURL* easy, curl_socket_t descriptor, int interest, void* pool, void* unused);
  static int on_timer(CURLM* multi, long milliseconds, void* pool);

  void start();
  void close();
  void watch(const std::shared_ptr<Socket>& socket, int direction);
  void act(curl_socket_t descriptor, int events);

  Executor executor_;
  Duration keep_idle_;
  CURLM* multi_ = nullptr;
  std::size_t transfers_ = 0;
  std::unordered_map<curl_socket_t, std::shared_ptr<Socket>> sockets_;
  Alarm curl_timer_;
  Alarm idle_timer_;
};

}  // namespace engine::net
