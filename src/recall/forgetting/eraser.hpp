#pragma once

#include <functional>
#include <string>
#include <vector>

#include "agent/coordinator.hpp"
#include "memory/memory.hpp"
#include "observability/telemetry.hpp"
#include "recall/forgetting/changes.hpp"
#include "sandbox/sandbox.hpp"

namespace engine::recall {

struct BrainErasure;
struct BrainReader;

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
/// A worker plans the erasure, and the loop then takes the plan's steps in slices. Turns wait meanwhile
/// before they recall, call the model or end. A dry run stops after the plan, so its answer is that of the
/// real run.
class Eraser : public agent::Extension {
 public:
  Eraser(memory::Memory& memory, journal::Journal& journal, sandbox::Sandbox& sandbox, WorkerPool& workers,
         observability::Telemetry& telemetry, const agent::Extensions& extensions);

  Async<Result<Changes>> forget(ForgetRequest request);
  /// Cancels the task first, unless it is a dry run.
  Async<Result<Changes>> delete_task(agent::Coordinator& coordinator, std::string task_id, bool is_dry_run);

  /// Finishes each erasure or correction that a crash or a failure of storage cuts short, until `stop`. Start
  /// it before any request is served.
  Async<> run(std::stop_token stop);
  /// Returns once no erasure is half done. Call it before copying a conversation, with `journal.rewrites`
  /// held.
  Async<> settle();

  /// Keeps a turn from reading what an earlier one was not cleared of.
  Async<> prepare(agent::Turn& turn) override;
  /// If something was forgotten while the turn ran, this clears it from what the turn has written since, and
  /// scrubs the file. No erasure may begin between this and the end of the turn, so nothing after it may
  /// wait.
  Async<> before_end(agent::Turn& turn, agent::Outcome& outcome) override;

 private:
  using Plan = std::function<Result<BrainErasure>(const BrainReader&)>;

  Async<Result<Changes>> forget_items(ForgetRequest request);
  /// `unavailable` if something is still left to do.
  Async<Result<>> resume();

  // Call these with `journal.rewrites` held.
  Async<> finish_interrupted();
  Async<std::vector<CopyChanges>> erase_in_copies(Plan plan, bool is_dry_run);
  /// `begin` is called in the commit from which on the erasure counts, and may still refuse it.
  Async<Result<BrainErasure>> erase_in_brain(Plan plan, bool is_dry_run,
                                             std::function<Result<>()> begin = {});
  Async<Result<BrainErasure>> plan_and_erase_outputs(Plan plan, bool is_dry_run);
  Async<> erase_in_outputs(BrainErasure& erasure, bool is_dry_run);
  /// `task_busy` unless the task is idle.
  Async<Result<BrainErasure>> delete_idle_task(agent::Coordinator& coordinator, journal::Task task,
                                               Plan plan);
  Async<> drop_deleted_tasks();

  void tell_of_deletion(const journal::Task& task) const;
  Async<Result<Changes>> answer_with(Changes changes, BrainErasure erasure, bool is_dry_run);

  memory::Memory& memory_;
  journal::Journal& journal_;
  sandbox::Sandbox& sandbox_;
  WorkerPool& workers_;
  observability::Telemetry& telemetry_;
  const agent::Extensions& extensions_;
  /// The keys of the tasks that are hidden, and whose rows have yet to be deleted.
  std::vector<std::int64_t> tasks_to_drop_;
};

}  // namespace engine::recall
