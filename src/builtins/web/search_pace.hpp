#pragma once

#include <chrono>
#include <stop_token>

#include "base/async.hpp"
#include "net/http_message.hpp"

namespace engine::builtins {

/// Spaces out the requests to one search service, once the service has shown that it limits their rate.
class SearchPace {
 public:
  /// Returns when it is this request's turn.
  Async<> wait_for_turn(std::stop_token stop);

  /// Learns from a 429, and returns whether waiting will help: it will not if the month's quota is spent.
  bool slow_down(const net::HttpHeaders& headers);

 private:
  Duration interval_{0};
  std::chrono::steady_clock::time_point next_turn_;
};

}  // namespace engine::builtins
