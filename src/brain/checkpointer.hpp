#pragma once

// A commit goes to SQLite's write-ahead log, and a checkpoint copies the log into the brain's file. SQLite
// would do that inside the commit that fills the log, which holds the event loop for as long as the log is
// large.

#include "base/task_group.hpp"
#include "brain/brain.hpp"
#include "brain/disk_reserve.hpp"

namespace engine::brain {

/// Copies what the log has now into the file and syncs that, on a worker, while the loop goes on writing. A
/// checkpoint on the loop has little left to do afterwards. Returns how many of the log's pages are in the
/// file.
Async<int> copy_log(Brain& brain);

/// A job that writes without a pause outruns the worker that copies the log, and the loop is then left with a
/// large log to finish and to truncate. Such a job calls `keep` between its commits.
class LogPace {
 public:
  explicit LogPace(Brain& brain);

  /// Waits for the log to be copied, if much has been written since the last time.
  Async<> keep();

 private:
  Brain& brain_;
  unsigned pages_written_;
};

/// Takes over the checkpoints of the loop's connection for as long as it exists.
class Checkpointer {
 public:
  Checkpointer(Executor executor, Brain& brain, const DiskReserve& reserve);
  Checkpointer(const Checkpointer&) = delete;
  Checkpointer& operator=(const Checkpointer&) = delete;
  ~Checkpointer();

 private:
  void note_commit(int log_pages);
  Async<> catch_up();
  void checkpoint_on_loop();

  Brain& brain_;
  const DiskReserve& reserve_;
  /// As of the last commit.
  int log_pages_ = 0;
  TaskGroup background_;
};

}  // namespace engine::brain
