#pragma once

#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sandbox/helper/copies/read_state.hpp"
#include "sandbox/helper/write_notices.hpp"

namespace engine::sandbox::helper {

/// Follows each path that a program writes, from what it held before to what the program left there.
///
/// A command may run on long after it wrote a file, and a person may edit that file meanwhile. So a path is
/// *settled* as soon as the call has returned and the file is closed, and its stamp is noted. Any later
/// change that comes without a notice is somebody else's.
class WrittenPaths {
 public:
  WrittenPaths(std::vector<std::string> recorded, CopyStore& copies)
      : recorded_(std::move(recorded)), copies_(copies) {}

  /// Call it before the call is allowed. False if the call may write something that cannot be followed.
  bool note(const Notice& notice);
  /// Settles what it can among the newest `count` calls and open files.
  void settle(std::size_t count = SIZE_MAX);
  [[nodiscard]] bool is_settled() const { return calls_.empty() && open_.empty(); }
  /// Logs what the program has left so far. A path that is not settled goes on in the next segment.
  void end_segment(bool has_program_ended);
  /// The records since this was last called (writes/write_log.hpp).
  std::string take_log() { return std::exchange(log_, {}); }

 private:
  struct Written {
    std::string path;
    FileState before;
    Stamp found;
    /// As the program was last seen to leave it. A file's content is not read until the segment ends.
    FileState after;
    Stamp left;
    int running_calls = 0;
    bool may_be_open = false;
  };
  struct Call {
    RunningCall running;
    std::vector<Written*> paths;
  };

  [[nodiscard]] bool is_recorded(const std::string& path) const;
  Written* touch(const std::string& path, Call& call);
  void touch_moved(const std::string& from, const std::string& to, Call& call);
  void begin(Written& written);
  void log_after(Written& written);
  bool keeps_result(const Written& written);
  void finish(const Call& call);
  void observe(Written& written);
  static bool is_changed_by_another(const Written& written);
  static bool was_emptied(const Written& written);

  std::vector<std::string> recorded_;
  CopyStore& copies_;
  std::unordered_map<std::string, Written> paths_;
  /// Both are oldest first.
  std::vector<Call> calls_;
  std::vector<Written*> open_;
  std::string log_;
  std::size_t results_kept_ = 0;
  std::uint64_t result_bytes_kept_ = 0;
};

}  // namespace engine::sandbox::helper
