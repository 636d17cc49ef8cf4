#pragma once

#include <map>
#include <optional>

#include "brain/database.hpp"
#include "workspace/checkpoint.hpp"

namespace engine::workspace {

/// The checkpoints from a message on, or else from a checkpoint on.
struct CheckpointRange {
  std::int64_t task = 0;
  std::int64_t from_message = 0;
  std::int64_t from_checkpoint = 0;
};

/// A program whose writes are not all among the checkpoints yet.
struct StoredRecording {
  std::string name;
  TaskPosition position;
  /// How much of its log has been stored as checkpoints.
  std::int64_t stored_bytes = 0;
  /// It may write more than its log says.
  bool needs_snapshot = false;
};

/// The checkpoint tables. A task's rows are deleted with the task.
class CheckpointStore {
 public:
  explicit CheckpointStore(brain::Database& database) : database_(database) {}

  /// Empty if there is none.
  std::string latest_snapshot();
  void set_latest_snapshot(std::string_view name);

  void add_recording(const StoredRecording& recording, Time now);
  /// False if its task has been deleted.
  bool update_recording(const StoredRecording& recording);
  void remove_recording(std::string_view name);
  /// Oldest first.
  std::vector<StoredRecording> recordings();

  /// Returns its key.
  std::int64_t add(const TaskPosition& position, const Checkpoint& checkpoint, Time now);
  /// 0 if there is no checkpoint.
  std::int64_t latest_key();
  // These three give the oldest first.
  FileHistory in_range(const CheckpointRange& range);
  FileHistory sure_of_turn(const TaskPosition& position);
  FileHistory sure_after(std::int64_t key);
  /// Gives a fork the checkpoints up to its last copied message. They are not the fork's own work, so none is
  /// sure. `copies` has the key of each copy by that of the source's message.
  void copy_to_fork(std::int64_t source, std::int64_t fork,
                    const std::map<std::int64_t, std::int64_t>& copies);

  /// A rewind's own checkpoint is stored before its steps are taken, and is pending until then.
  void mark_pending(std::int64_t checkpoint);
  std::optional<std::pair<std::int64_t, sandbox::FileChanges>> oldest_pending();
  void finish_pending(std::int64_t checkpoint, const sandbox::FileChanges& done);

  /// Whether there may be copies, and a task that had some was deleted or nothing was collected since `time`.
  bool needs_collecting(Time time);
  /// Turns the checkpoints from before `time` into gaps, and returns the changes of the others, as fields.
  std::string expire_before(Time time);
  void set_collected(Time time);

 private:
  brain::Database& database_;
};

}  // namespace engine::workspace
