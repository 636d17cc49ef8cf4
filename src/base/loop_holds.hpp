#pragma once

#include <array>
#include <chrono>
#include <cstdint>

namespace engine {

/// Measures how long the event loop keeps clients waiting. A hold is the CPU time that the loop's thread
/// spends between two looks at its sockets. Measuring costs one reading of a clock for each, and no wake-up.
class LoopHolds {
 public:
  using Seconds = std::chrono::duration<double>;
  using Instant = std::chrono::steady_clock::time_point;

  /// The upper bounds of the histogram's buckets, in seconds. One more bucket takes the rest.
  static constexpr std::array bounds{0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0};

  static LoopHolds& of_this_thread();

  /// The loop is about to run. What the thread did before does not count.
  void start();
  /// The loop is about to look at its sockets. It uses no CPU while it waits there, so the next hold begins.
  void end_hold();
  void add(Seconds hold, Instant now);

  /// The number of holds in each bucket.
  [[nodiscard]] const auto& counts() const { return counts_; }
  [[nodiscard]] Seconds total() const { return total_; }
  [[nodiscard]] Seconds longest_in_last_minute(Instant now) const;
  /// The longest since the last call.
  Seconds take_longest();

 private:
  struct Peak {
    std::chrono::seconds second{};
    Seconds longest{};
  };

  std::chrono::nanoseconds cpu_time_{};
  std::array<std::uint64_t, bounds.size() + 1> counts_{};
  Seconds total_{};
  Seconds longest_{};
  /// One for each second of a minute.
  std::array<Peak, 60> peaks_{};
};

}  // namespace engine
