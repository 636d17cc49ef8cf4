#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sandbox/writes/file_state.hpp"

namespace engine::workspace {

/// Where a task stands. These are keys of the journal.
struct TaskPosition {
  std::int64_t task = 0;
  std::int64_t turn = 0;
  /// Its newest message.
  std::int64_t message = 0;

  bool operator==(const TaskPosition&) const = default;
};

/// What one of a task's programs, or one rewind, changed in a stretch of time.
struct Checkpoint {
  /// Oldest first.
  sandbox::FileChanges changes;
  sandbox::FileMoves moves;
  /// False if no record shows that the changes are the task's.
  bool is_sure = true;
  /// Set if changes are missing here, and says why.
  std::string gap;
  /// Set when it is read from the store. A rewind, and the work that a fork inherited, belong to no turn.
  std::int64_t turn = 0;
};

using FileHistory = std::vector<Checkpoint>;

/// A path from before the first of some checkpoints to after the last.
struct NetChange {
  sandbox::FileChange change;
  /// Someone else changed it in between, or may have.
  bool is_mixed = false;
  /// What others put there in between, and the task then replaced.
  std::vector<sandbox::FileState> foreign;
};

/// Whether a state is a file with something in it.
bool has_content(const sandbox::FileState& state);

/// `create`, `modify` or `delete`.
std::string_view action_between(const sandbox::FileState& before, const sandbox::FileState& after);

/// In path order, without the paths that ended as they began, unless someone else's content was replaced
/// there.
std::vector<NetChange> net_changes(const FileHistory& history);

}  // namespace engine::workspace
