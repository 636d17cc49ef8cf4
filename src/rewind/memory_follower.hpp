#pragma once

#include <set>

#include "agent/extension.hpp"
#include "base/task_group.hpp"
#include "journal/journal.hpp"
#include "memory/forgetting.hpp"
#include "rewind/moves.hpp"

namespace engine::rewind {

/// Has memory follow the moves of conversations. A move can concern thousands of messages, so its commit only
/// notes it, and the work is done in slices. The task's next turn or rewind waits for that.
class MemoryFollower : public agent::Extension {
 public:
  MemoryFollower(Executor executor, journal::Journal& journal, memory::Forgetting& forgetting,
                 const agent::Extensions& extensions)
      : background_(std::move(executor)),
        journal_(journal),
        forgetting_(forgetting),
        extensions_(extensions) {}

  /// Goes on with what an earlier process left.
  void start();
  /// Call it in the commit that makes the move.
  void note(std::int64_t task, const Move& move);
  /// Returns once memory has followed all of the task's moves.
  Async<> catch_up(std::int64_t task);

  Async<> prepare(agent::Turn& turn) override;
  void on_branch(const agent::BranchChange& change) override;

 private:
  Async<> follow(std::int64_t task, std::int64_t key, Move move);

  TaskGroup background_;
  journal::Journal& journal_;
  memory::Forgetting& forgetting_;
  const agent::Extensions& extensions_;
  /// The tasks that may have moves to follow, and those among them that are being worked on.
  std::set<std::int64_t> behind_;
  std::set<std::int64_t> following_;
  Signal followed_;
};

}  // namespace engine::rewind
