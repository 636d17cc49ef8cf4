#pragma once

#include <functional>
#include <string>
#include <vector>

#include "agent/coordinator.hpp"
#include "base/async_mutex.hpp"
#include "memory/memory.hpp"
#include "observability/telemetry.hpp"
#include "recall/forgetting/changes.hpp"
#include "sandbox/sandbox.hpp"

namespace engine::recall {

struct BrainErasure;
struct BrainStores;

struct ForgetRequest {
  std::vector<std::string> ids;
  /// The kinds that the items must be of. None means any.
  std::vector<memory::ItemKind> kinds;
  /// The task whose running turn asks, if one does.
  std::string asking_task_id;
  bool is_dry_run = false;
};

/// Forgets items and deletes tasks, in everything that the Engine has written: memory, the journal, its own
/// copies of the brain, and saved outputs. It follows records, and docs/reference/forgetting.md says what
/// each takes.
///
/// A dry run does the same work and rolls it back, so its answer is that of the real run.
class Eraser : public agent::Extension {
 public:
  Eraser(memory::Memory& memory, journal::Journal& journal, sandbox::Sandbox& sandbox, WorkerPool& workers,
         observability::Telemetry& telemetry, const agent::Extensions& extensions)
      : memory_(memory),
        journal_(journal),
        sandbox_(sandbox),
        workers_(workers),
        telemetry_(telemetry),
        extensions_(extensions) {}

  Async<Result<Changes>> forget(ForgetRequest request);
  /// Cancels the task first, unless it is a dry run.
  Async<Result<Changes>> delete_task(agent::Coordinator& coordinator, std::string task_id, bool is_dry_run);

  /// If something was forgotten while the turn ran, this clears it from what the turn has written since, and
  /// scrubs the file.
  Async<> before_end(agent::Turn& turn, agent::Outcome& outcome) override;

 private:
  using Erase = std::function<BrainErasure(const BrainStores&)>;

  Async<std::vector<CopyChanges>> erase_in_copies(Erase erase, bool is_dry_run);
  BrainErasure erase_in_brain(const Erase& erase, bool is_dry_run);
  Async<> erase_in_outputs(BrainErasure& erasure, bool is_dry_run);
  Async<Result<Changes>> scrubbed(Changes changes, bool is_dry_run);

  memory::Memory& memory_;
  journal::Journal& journal_;
  sandbox::Sandbox& sandbox_;
  WorkerPool& workers_;
  observability::Telemetry& telemetry_;
  const agent::Extensions& extensions_;
  /// Two erasures must not rewrite the same file at once.
  AsyncMutex files_;
};

}  // namespace engine::recall
