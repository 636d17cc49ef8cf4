#pragma once

// workspace/ exists to know what each task did to the files in the roots, and to undo it without losing
// anyone else's work. It also uploads and downloads those files for clients (file_transfer.hpp).

#include <functional>

#include "base/task_group.hpp"
#include "workspace/recordings.hpp"

namespace engine::workspace {

struct RestoreRequest {
  CheckpointRange range;
  /// The key of the task's newest message, on any branch.
  std::int64_t last_message = 0;
  bool force = false;
  bool dry_run = false;
  /// Called inside the synced transaction that commits to the restore, with the key of its own checkpoint.
  std::function<void(std::int64_t)> in_same_commit;
};

/// Records each task's changes to files, and undoes them for a rewind.
///
/// The sandbox records each path that a call's programs write, with what it held before and what they left.
/// If that fails, the turn goes on and a gap is stored. Any member may throw StorageError.
class Checkpoints {
 public:
  /// With no `lifetime`, nothing is recorded.
  Checkpoints(Executor executor, brain::Brain& brain, TaskDirectory& tasks, const Clock& clock,
              sandbox::Sandbox& sandbox, fs::path folder, Duration lifetime);

  /// Finishes the recordings and the restore that a crash interrupted, and drops what has expired.
  void start();

  /// Call it before each call that may write; see `Recordings::begin_call`. The result may be null.
  Async<std::unique_ptr<sandbox::WriteObserver>> record(TaskPosition position, bool writes_unrecorded,
                                                        std::stop_token stop);
  /// Stores what the task's programs have written so far. What they write from now on belongs to `position`.
  Async<> advance(TaskPosition position) { return recordings_.advance(position); }
  /// The files and links that the turn changed up to its last `advance`, without ignored ones.
  Async<std::vector<std::string>> files_changed(TaskPosition position);

  // These three serve a diff.
  /// Stores what the task's programs have written so far.
  Async<> flush(std::int64_t task) { return recordings_.flush(task); }
  Async<Result<std::vector<std::string>>> without_ignored(std::int64_t task, std::vector<std::string> paths) {
    return helper_.without_ignored(std::move(paths), tasks_.workspace_of(task));
  }
  /// See `CheckpointHelper::diff`.
  Async<Result<std::string>> diff(fs::path root, bool as_binary, std::string change_fields);

  /// Takes back the changes in a range, or says what that would do. The restore is a checkpoint itself. Once
  /// `in_same_commit` is committed, the steps are taken, after a restart if need be.
  Async<Result<RestorePlan>> restore(RestoreRequest request);

  /// For a task that has been deleted. Its copies are erased in the background.
  void drop_task(std::int64_t task);

 private:
  Async<Result<RestorePlan>> restore_history(const FileHistory& history, const RestoreRequest& request);
  Async<Result<RestorePlan>> plan(const FileHistory& history, const RestoreRequest& request);
  Async<Result<>> finish_pending();
  /// Leaves in `steps` those that were taken.
  Async<Result<RestoreFailures>> take_steps(std::int64_t checkpoint, sandbox::FileChanges& steps,
                                            const FileHistory& history, bool force);
  Async<> expire_old();
  Async<> clean_up_after(std::int64_t task);
  Async<> clean_up();

  TaskGroup background_;
  brain::Brain& brain_;
  TaskDirectory& tasks_;
  const Clock& clock_;
  Duration lifetime_;
  CheckpointStore store_;
  CheckpointHelper helper_;
  /// Held for every use of `helper_`.
  AsyncMutex helper_mutex_;
  Recordings recordings_;
};

}  // namespace engine::workspace
