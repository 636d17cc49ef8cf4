#pragma once

#include <chrono>

#include "base/async.hpp"

namespace engine::net {

/// Keeps a socket that trickles from waking the loop more often than a screen is drawn. A wake-up and its
/// commit cost as much as fifty deltas, so a fast model's deltas are read several at a time. The first reads,
/// a slower stream and bulk data are not held back. Destroy it before the socket is closed or reused.
class ReadPace {
 public:
  ReadPace(const Executor& executor, int socket) : socket_(socket), unthrottle_(executor) {}
  ReadPace(const ReadPace&) = delete;
  ReadPace& operator=(const ReadPace&) = delete;
  ~ReadPace() { set_throttled(false); }

  void note_read();

 private:
  void set_throttled(bool is_throttled);

  int socket_;
  Alarm unthrottle_;
  bool is_throttled_ = false;
  /// Each read moves it on by one interval. The socket is throttled while it is in the future.
  std::chrono::steady_clock::time_point spent_until_;
};

}  // namespace engine::net
