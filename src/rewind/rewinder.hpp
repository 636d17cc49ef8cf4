#pragma once

#include "agent/coordinator.hpp"
#include "journal/fork.hpp"
#include "memory/forgetting.hpp"
#include "rewind/memory_follower.hpp"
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
/// commit moves the leaf, and commits to the work on memory and files. May throw StorageError.
class Rewinder {
 public:
  Rewinder(agent::Coordinator& coordinator, journal::Journal& journal, MemoryFollower& memory,
           workspace::Checkpoints& checkpoints, sandbox::Sandbox& sandbox);

  /// The task must be idle.
  Async<Result<RewindReport>> rewind(RewindRequest request);
  /// Call it for a fork that is still hidden, so that a rewind of the fork can name the work behind the
  /// messages that it copied.
  Async<> note_fork(std::int64_t source, std::int64_t fork, const journal::MessageCopies& copies);

 private:
  agent::Coordinator& coordinator_;
  journal::Journal& journal_;
  MemoryFollower& memory_;
  workspace::Checkpoints& checkpoints_;
  sandbox::Sandbox& sandbox_;
  RewindStore store_;
};

}  // namespace engine::rewind
