#pragma once

// Plans one erasure in one brain, memory and journal together. These only read, and all from one snapshot, so
// call them on a worker and inside a transaction. A dry run is a plan whose steps are not taken.

#include <map>
#include <string>

#include "recall/forgetting/saved_outputs.hpp"
#include "recall/forgetting/steps.hpp"

namespace engine::recall {

struct BrainReader {
  brain::Database& database;
  /// Gives a task's notes, which may be kept outside the brain.
  std::function<std::vector<memory::Note>(const std::string& task_id)> notes_of;
};

struct BrainErasure {
  BrainChanges changes;
  std::vector<ErasureStep> steps;
  /// The task to delete once the steps are taken.
  std::optional<std::int64_t> deleted_task;
  /// What is left to do outside the brain: the target as it has grown, and the saved outputs by task id.
  Target target;
  std::map<std::string, SavedOutputs> outputs;
};

using PlanErasure = std::function<Result<BrainErasure>(const BrainReader&)>;

BrainErasure forget_in(const BrainReader& brain, Target target);

/// Erases the task, what was learned only from it, and the recalled copies of that. What rests on messages
/// that a fork holds passes to the fork. The plan is empty if this brain does not have the task.
BrainErasure delete_task_in(const BrainReader& brain, const std::string& task_id, Time created_at, Time now);

/// Clears a turn of what was forgotten while it ran.
BrainErasure clear_turn(const BrainReader& brain, std::int64_t turn);

}  // namespace engine::recall
