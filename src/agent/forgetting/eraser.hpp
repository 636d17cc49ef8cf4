#pragma once

#include <functional>
#include <string>
#include <vector>

#include "agent/coordinator.hpp"
#include "agent/forgetting/changes.hpp"
#include "base/turnstile.hpp"
#include "memory/item.hpp"

namespace engine {

class Sandbox;
struct BrainErasure;
struct BrainStores;

struct ForgetRequest {
  std::vector<std::string> ids;
  /// The kinds that the items must be of. None means any.
  std::vector<ItemKind> kinds;
  /// The task whose running turn asks, if one does.
  std::string asking_task_id;
  bool is_dry_run = false;
};

/// Forgets items and deletes tasks, in everything that the Engine has written: memory, the journal, its own
/// copies of the brain, and saved outputs. It follows records, and docs/memory.md says what each takes.
///
/// A dry run does the same work and rolls it back, so its answer is that of the real run.
class Eraser {
 public:
  struct Listeners {
    /// Called inside the transaction of every erasure.
    std::function<void()> on_erasure;
    /// Given each deleted task, to drop what is kept of it outside the brain.
    std::function<void(const Task&)> on_deleted;
  };

  Eraser(Memory& memory, Journal& journal, Sandbox& sandbox, WorkerPool& workers, Listeners listeners)
      : memory_(memory),
        journal_(journal),
        sandbox_(sandbox),
        workers_(workers),
        listeners_(std::move(listeners)) {}

  Async<Result<Changes>> forget(ForgetRequest request);
  /// Cancels the task first, unless it is a dry run.
  Async<Result<Changes>> delete_task(Coordinator& coordinator, std::string task_id, bool is_dry_run);

  /// Call it before a turn is closed. If something was forgotten while it ran, this clears what it has
  /// written since, and takes that out of the file.
  Async<> finish_turn(Turn& turn, Outcome& outcome);

 private:
  using Erase = std::function<BrainErasure(const BrainStores&)>;

  Async<std::vector<CopyChanges>> erase_in_copies(Erase erase, bool is_dry_run);
  BrainErasure erase_in_brain(const Erase& erase, bool is_dry_run);
  Async<> erase_in_outputs(BrainErasure& erasure, bool is_dry_run);
  Async<Result<Changes>> scrubbed(Changes changes, bool is_dry_run);

  Memory& memory_;
  Journal& journal_;
  Sandbox& sandbox_;
  WorkerPool& workers_;
  Listeners listeners_;
  /// Two erasures must not rewrite the same file at once.
  Turnstile files_;
};

}  // namespace engine
