#pragma once

#include "agent/coordinator.hpp"
#include "memory/forgetting.hpp"
#include "rewind/rewind_store.hpp"
#include "workspace/checkpoints.hpp"

namespace engine::rewind {

struct RewindRequest {
  std::string task_id;
  /// One of these two: go back to before a user's message, or to before an earlier rewind.
  std::optional<std::string> message_id;
  std::optional<std::string> undo;
  bool dry_run = false;
  bool force = false;
};

/// What a rewind changed, or would change.
struct RewindReport {
  /// Empty for a dry run.
  std::optional<std::string> id;
  /// Ids, oldest first.
  std::vector<std::string> messages_removed;
  std::vector<std::string> messages_restored;
  std::vector<memory::AffectedItem> memory_removed;
  std::vector<memory::AffectedItem> memory_restored;
  workspace::RestorePlan files;
  std::vector<IrreversibleCall> calls;
  std::vector<std::string> hosts;
};

/// Takes a task's conversation, its work on files and what memory learned from it back to an earlier moment.
/// Nothing is deleted: the task points at another leaf, and memory sets the later messages aside. One synced
/// commit does both and commits to restoring the files. May throw StorageError.
class Rewinder {
 public:
  Rewinder(agent::Coordinator& coordinator, journal::Journal& journal, memory::Forgetting& forgetting,
           workspace::Checkpoints& checkpoints, sandbox::Sandbox& sandbox,
           const agent::Extensions& extensions);

  /// The task must be idle.
  Async<Result<RewindReport>> rewind(RewindRequest request);
  /// Call it in the transaction that makes a fork, so that a rewind of the fork can name the work behind the
  /// messages that it copied.
  void note_fork(const journal::Task& source, const journal::Task& fork);

 private:
  /// The moment to go back to.
  struct Destination {
    std::optional<std::int64_t> leaf;
    /// The key of the first message that came after it.
    std::int64_t first_later_message = 0;
    /// Effects are taken back from this message on.
    std::int64_t first_effect_message = 0;
    workspace::CheckpointRange checkpoints;
    /// Known if the moment is that of a rewind.
    std::optional<std::set<std::string>> set_aside;
  };

  Result<Destination> find_destination(const journal::Task& task, const RewindRequest& request);
  std::int64_t first_version_of(const journal::Task& task, const journal::StoredMessage& message);
  /// Moves the leaf and memory, and returns the messages that were set aside until now.
  std::set<std::string> move(const journal::Task& task, const Destination& destination, RewindReport& report);

  agent::Coordinator& coordinator_;
  journal::Journal& journal_;
  memory::Forgetting& forgetting_;
  workspace::Checkpoints& checkpoints_;
  sandbox::Sandbox& sandbox_;
  const agent::Extensions& extensions_;
  RewindStore store_;
};

}  // namespace engine::rewind
