#pragma once

#include <limits>
#include <map>
#include <optional>

#include "base/async.hpp"
#include "brain/database.hpp"
#include "workspace/checkpoint.hpp"

namespace engine::workspace {

/// The checkpoints from a message on, or else from a checkpoint on.
struct CheckpointRange {
  std::int64_t task = 0;
  std::int64_t from_message = 0;
  std::int64_t from_checkpoint = 0;
  std::int64_t to_checkpoint = std::numeric_limits<std::int64_t>::max();
};

/// A checkpoint as it is stored. It takes time to make for many files, so it can be made on a worker.
struct EncodedCheckpoint {
  [[nodiscard]] bool is_empty() const { return changes.empty() && moves.empty() && gap.empty(); }

  /// These two are the fields of sandbox/writes/file_state.hpp.
  std::string changes;
  std::string moves;
  bool is_sure = true;
  std::string gap;
  /// A rewind's own checkpoint is stored before its steps are taken, and is pending until then.
  bool is_pending = false;
  /// Set by `store_parts`.
  std::optional<std::int64_t> parts;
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

  /// Call it before `add` for a checkpoint that may be large. It stores all but the start of the changes and
  /// the moves, in slices, and leaves `checkpoint` with that start. `drop_unused_parts` must not run between
  /// the two.
  Async<> store_parts(EncodedCheckpoint& checkpoint);
  Async<> drop_unused_parts();
  /// Returns its key.
  std::int64_t add(const TaskPosition& position, const EncodedCheckpoint& checkpoint, Time now);
  /// 0 if there is no checkpoint.
  std::int64_t latest_key();
  // These three give the oldest first.
  FileHistory in_range(const CheckpointRange& range);
  FileHistory sure_of_turn(const TaskPosition& position);
  FileHistory sure_after(std::int64_t key);
  /// How much `sure_of_turn` would read, without parts.
  std::size_t bytes_of_turn(const TaskPosition& position);
  /// The checkpoints that a fork gets, each with the fork's message that it goes with. `copies` has the key
  /// of each copy by that of the source's message.
  std::map<std::int64_t, std::int64_t> places_in_fork(std::int64_t source,
                                                      const std::map<std::int64_t, std::int64_t>& copies);
  /// The copy is not the fork's own work, so it is not sure.
  void copy_to_fork(std::int64_t checkpoint, std::int64_t fork, std::int64_t message);

  std::optional<std::int64_t> oldest_pending();
  sandbox::FileChanges changes_of(std::int64_t checkpoint);
  void finish_pending(std::int64_t checkpoint);
  /// The same, if only the steps in `done` were taken.
  void finish_pending(std::int64_t checkpoint, const EncodedCheckpoint& done);

  /// Whether there may be copies, and a task that had some was deleted or nothing was collected since `time`.
  bool needs_collecting(Time time);
  /// The checkpoints from before `time` that still have their changes.
  std::vector<std::int64_t> taken_before(Time time);
  /// Turns it into a gap.
  void expire(std::int64_t checkpoint);
  /// Of all checkpoints, as fields.
  std::string all_changes();
  void set_collected(Time time);

 private:
  brain::Database& database_;
};

}  // namespace engine::workspace
