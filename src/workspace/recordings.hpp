#pragma once

#include <memory>
#include <vector>

#include "base/async_mutex.hpp"
#include "base/task_group.hpp"
#include "brain/brain.hpp"
#include "net/pipe.hpp"
#include "types/task_directory.hpp"
#include "workspace/checkpoint_helper.hpp"
#include "workspace/checkpoint_store.hpp"

namespace engine::workspace {

/// Turns what the sandbox's recorders log into checkpoints of the tasks that ran them.
///
/// Some writes cannot be recorded, such as a connector's. Those are found by comparing snapshots of the
/// roots, which cannot tell who made them, so they are stored as unsure. Any member may throw StorageError.
class Recordings {
 public:
  /// `helper_mutex` is held for every use of `helper`.
  Recordings(Executor executor, brain::Brain& brain, TaskDirectory& tasks, const Clock& clock,
             CheckpointHelper& helper, AsyncMutex& helper_mutex)
      : background_(std::move(executor)),
        brain_(brain),
        store_(brain.database()),
        tasks_(tasks),
        clock_(clock),
        helper_(helper),
        helper_mutex_(helper_mutex) {}

  /// Takes over the recordings that the last run of the Engine left unfinished.
  void recover();

  /// Records the programs of one call. If the call `writes_unrecorded`, whatever changes until the result is
  /// destroyed may be its work.
  Async<std::unique_ptr<sandbox::WriteObserver>> begin_call(TaskPosition position, bool writes_unrecorded,
                                                            std::stop_token stop);
  /// Stores what a task's programs have written so far.
  Async<> flush(std::int64_t task);
  /// The same, and what they write from now on belongs to `position`.
  Async<> advance(TaskPosition position);
  /// Like `flush` without a snapshot, so that it can be called while `helper_mutex` is held.
  Async<> flush_logs(std::int64_t task) { return flush_logs(of_task(task)); }
  /// Returns when none of a task's programs is running.
  Async<> await_end(std::int64_t task);

  /// Erases the copies and the parts that neither a recording nor a checkpoint needs. Hold `helper_mutex`.
  Async<Result<>> collect();

 private:
  struct Recording : StoredRecording {
    /// Closed if no recorder is attached.
    net::Pipe requests;
    std::uint64_t flushes_asked = 0;
    std::uint64_t flushes_done = 0;
    bool is_running = true;
    /// The whole log of a program that has ended is among the checkpoints.
    bool is_log_stored = false;
    std::string gap;
    Signal changed;
  };
  using List = std::vector<std::shared_ptr<Recording>>;
  class Call;

  [[nodiscard]] List of_task(std::int64_t task) const;
  std::shared_ptr<Recording> add(const TaskPosition& position);
  std::vector<FileDescriptor> attach_recorder(const TaskPosition& position);
  Async<> follow(std::shared_ptr<Recording> recording, net::Pipe replies);
  Async<> await_old_recorder(std::shared_ptr<Recording> recording);
  Async<> flush_logs(List recordings);
  Async<> store_log(std::shared_ptr<Recording> recording);
  Async<> try_store_log(std::shared_ptr<Recording> recording);
  Async<> release_after_snapshot(std::shared_ptr<Recording> recording);
  Async<> take_snapshot(std::shared_ptr<Recording> starting, std::stop_token stop);
  void remove_if_done(const Recording& recording);
  void remove_stray_logs();

  TaskGroup background_;
  brain::Brain& brain_;
  CheckpointStore store_;
  TaskDirectory& tasks_;
  const Clock& clock_;
  CheckpointHelper& helper_;
  AsyncMutex& helper_mutex_;
  /// Held from the reading of a log or a snapshot until it is stored, so that checkpoints keep their order.
  AsyncMutex storing_;
  /// Oldest first.
  List recordings_;
  /// The key of the last checkpoint from before the latest snapshot.
  std::int64_t last_before_snapshot_ = 0;
  /// The collector holds a copy. A log that is stored meanwhile must stay, because the collector was not told
  /// of its copies.
  std::weak_ptr<void> collecting_;
};

}  // namespace engine::workspace
