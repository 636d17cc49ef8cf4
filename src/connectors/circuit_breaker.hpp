#pragma once

#include <algorithm>

#include "base/clock.hpp"

namespace engine::connectors {

/// Counts one server's outages. Open, it lets no call through until a probe passes; it is then half open, and
/// the next call closes it or opens it for twice as long.
class CircuitBreaker {
 public:
  static constexpr int threshold = 3;
  static constexpr Duration first_pause = std::chrono::seconds(2);
  static constexpr Duration max_pause = std::chrono::minutes(5);

  [[nodiscard]] bool is_open() const { return open_; }
  /// While it is open, when to probe.
  [[nodiscard]] Time probe_at() const { return probe_at_; }

  /// Read this when a call starts and pass it to `record_failure`, so that concurrent failures count once.
  [[nodiscard]] int failures() const { return failures_; }

  void record_success() { *this = {}; }
  void record_failure(int failures_at_start, Time now) {
    if (failures_at_start != failures_) {
      return;
    }
    ++failures_;
    if (failures_ < threshold) {
      return;
    }
    open_ = true;
    probe_at_ = now + pause_;
    pause_ = std::min(pause_ * 2, max_pause);
  }
  void record_passed_probe() { open_ = false; }

 private:
  int failures_ = 0;
  bool open_ = false;
  Duration pause_ = first_pause;
  Time probe_at_;
};

}  // namespace engine::connectors
