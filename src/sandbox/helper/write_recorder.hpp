#pragma once

#include <chrono>
#include <optional>

#include "sandbox/helper/plan.hpp"
#include "sandbox/helper/written_paths.hpp"

namespace engine::sandbox::helper {

/// Records what the program writes in the roots, for a rewind. It answers the Engine's requests, and writes
/// the log (writes/write_log.hpp).
class WriteRecorder {
 public:
  explicit WriteRecorder(const Plan& plan);

  /// Call it before the call is allowed. It asks for a snapshot if the call cannot be followed.
  void note(const Notice& notice);
  void ask_for_snapshot();
  /// The program must not write meanwhile.
  [[nodiscard]] bool is_waiting_for_snapshot() const { return is_waiting_for_snapshot_; }

  /// Call `serve_request` when this descriptor can be read.
  [[nodiscard]] int requests() const { return requests_; }
  void serve_request();
  /// How long until `settle_if_due` has work, in milliseconds, or -1.
  [[nodiscard]] int time_to_settle() const;
  void settle_if_due();

  /// Call it when the whole tree has ended.
  void finish();
  void sync();

 private:
  using Clock = std::chrono::steady_clock;

  void end_segment(bool has_program_ended);
  void append_to_log();
  void reply(char mark) const;

  const Plan& plan_;
  int requests_;
  CopyStore copies_;
  WrittenPaths paths_;

  bool has_asked_for_snapshot_ = false;
  bool is_waiting_for_snapshot_ = false;
  bool is_log_incomplete_ = false;

  std::optional<Clock::time_point> next_settling_;
  Clock::duration settling_interval_{};
  /// Keeps settling from taking more than a tenth of the time.
  Clock::duration min_settling_interval_{};
};

}  // namespace engine::sandbox::helper
