#pragma once

#include <span>

#include <poll.h>
#include <sys/types.h>

namespace engine::sandbox::helper {

class WriteWatcher;

/// Reaps and ends every descendant of this process, as PID 1 of a namespace or else as a subreaper.
class Supervisor {
 public:
  /// Call before forking. It blocks signals, which the child must unblock.
  Supervisor();

  /// Waits until `child` ends or the control pipe closes, then ends all that is left. Gives the child's exit
  /// code. `watcher` may be null; it is served meanwhile.
  int supervise(pid_t child, WriteWatcher* watcher);

 private:
  /// Reaps what has ended. False when no child is left.
  bool reap(int options);
  /// Waits for a signal or the control pipe. False when it is time to end.
  bool wait_for_event() const;
  void ask_to_end();
  /// Like poll(2), and serves the watcher. It may return early with nothing ready.
  void wait_for(std::span<pollfd> watched, int milliseconds) const;

  int signals_;
  pid_t child_ = 0;
  WriteWatcher* watcher_ = nullptr;
  int exit_code_ = -1;
};

}  // namespace engine::sandbox::helper
