#pragma once

#include <array>
#include <chrono>
#include <optional>
#include <span>

#include <poll.h>

#include "sandbox/helper/plan.hpp"
#include "sandbox/helper/written_paths.hpp"

namespace engine::helper {

/// Records what the program writes in the roots, for a rewind. It answers the kernel's notices and the
/// Engine's requests, and writes the log (writes/write_log.hpp).
class WriteRecorder {
 public:
  /// Make it before forking.
  explicit WriteRecorder(const Plan& plan);

  /// In the child, once it is confined.
  void submit_this_process() const;

  // The rest are for the parent, in this order.
  void begin(pid_t child);
  /// Like poll(2). It may return early with nothing ready.
  void serve_while_polling(std::span<pollfd> others, int milliseconds);
  /// Call it when the whole tree has ended.
  void finish();
  void sync();

 private:
  using Clock = std::chrono::steady_clock;

  void serve_notice();
  void serve_request();
  void settle_if_due();
  void end_segment(bool has_program_ended);
  void append_to_log();
  void hold_for_snapshot();
  void release();
  void reply(char mark) const;

  const Plan& plan_;
  int requests_;
  CopyStore copies_;
  std::optional<WrittenPaths> paths_;
  /// Carries the listener from the child to the parent.
  std::array<int, 2> handover_{-1, -1};
  int listener_ = -1;

  bool has_asked_for_snapshot_ = false;
  bool is_holding_ = false;
  std::optional<std::uint64_t> held_call_;
  bool is_log_incomplete_ = false;

  std::optional<Clock::time_point> next_settling_;
  Clock::duration settling_interval_{};
  /// Keeps settling from taking more than a tenth of the time.
  Clock::duration min_settling_interval_{};
};

}  // namespace engine::helper
