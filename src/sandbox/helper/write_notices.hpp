#pragma once

// The kernel holds each system call that may change a file, and tells the helper first; see
// seccomp_unotify(2). A notice is a record and never a boundary, because a program can change a path after
// the helper has read it.

#include <cstdint>
#include <optional>
#include <string>

#include <sys/types.h>

namespace engine::sandbox::helper {

struct Notice {
  enum class Action {
    /// The program may go on writing the file after the call.
    open,
    /// Makes a path, or changes its size or mode.
    change,
    set_times,
    remove,
    /// From `source` to `path`.
    rename,
    exchange,
    /// The program's memory or descriptors cannot be read, so the call may write anywhere.
    unknown,
  };

  std::uint64_t id = 0;
  pid_t thread = 0;
  int system_call = 0;
  Action action = Action::change;
  /// Absolute, with links resolved as the call will. Empty if the call will fail, or writes no file.
  std::string path;
  /// What is renamed, or is given one more name.
  std::string source;
};

/// Makes this process and its descendants send notices, for good. Returns the descriptor on which they
/// arrive, or -1 if the kernel refuses, as it does when an outer sandbox listens already.
int install_notice_filter();

/// Nothing if the calling thread has been interrupted meanwhile.
std::optional<Notice> receive_notice(int listener);
/// Lets the call go ahead.
void allow_call(int listener, std::uint64_t id);
/// Ends the call without making it, with this errno or 0.
void answer_call(int listener, std::uint64_t id, int error);

/// Tells when a call that was allowed has returned, about which the kernel sends nothing.
class RunningCall {
 public:
  explicit RunningCall(const Notice& notice) : thread_(notice.thread), system_call_(notice.system_call) {}

  [[nodiscard]] pid_t thread() const { return thread_; }
  /// False if it is not known yet.
  bool has_returned();

 private:
  pid_t thread_;
  int system_call_;
  std::optional<long> user_ticks_;
};

}  // namespace engine::sandbox::helper
