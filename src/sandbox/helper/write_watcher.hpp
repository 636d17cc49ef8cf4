#pragma once

#include <array>
#include <optional>
#include <span>

#include <poll.h>

#include "sandbox/helper/git/guard.hpp"
#include "sandbox/helper/path_set.hpp"
#include "sandbox/helper/write_recorder.hpp"

namespace engine::sandbox::helper {

/// Answers the kernel's notices of the program's writes, after showing each to the recorder and to the guard
/// of git's hooks and settings, as far as the plan has them.
class WriteWatcher {
 public:
  /// Make it before forking.
  explicit WriteWatcher(const Plan& plan);

  /// In the child, once it is confined.
  void watch_this_process() const;

  // The rest are for the parent, in this order.
  void begin();
  /// Like poll(2). It may return early with nothing ready.
  void serve_while_polling(std::span<pollfd> others, int milliseconds);
  /// Call it when the whole tree has ended.
  void finish();
  void sync();

 private:
  void serve_notice();
  void record_own_write(const std::string& path);
  [[nodiscard]] bool is_holding() const { return recorder_ && recorder_->is_waiting_for_snapshot(); }
  void release_unless_holding();

  const Plan& plan_;
  std::vector<PathSet> unwritable_;
  std::optional<WriteRecorder> recorder_;
  std::optional<git::Guard> guard_;
  /// Carries the listener from the child to the parent.
  std::array<int, 2> handover_{-1, -1};
  int listener_ = -1;
  std::optional<Notice> held_call_;
};

}  // namespace engine::sandbox::helper
