#pragma once

// One erasure in one brain, memory and journal together. Call these inside a transaction: a crash then leaves
// all of it or none, and rolling back makes a dry run.

#include <map>
#include <string>

#include "memory/forgetting.hpp"
#include "memory/working_memory.hpp"
#include "recall/forgetting/saved_outputs.hpp"

namespace engine::recall {

struct BrainStores {
  brain::Database& database;
  memory::Forgetting& forgetting;
  memory::WorkingMemory& notes;
  /// False in a dry run on the live brain, whose notes may be outside its transaction.
  bool writes_notes = true;
};

struct BrainErasure {
  BrainChanges changes;
  /// What is left to do outside the brain: the target as it has grown, and the saved outputs by task id.
  Target target;
  std::map<std::string, SavedOutputs> outputs;
};

BrainErasure forget_in(const BrainStores& stores, Target target);

/// Erases the task, what was learned only from it, and the recalled copies of that. What rests on messages
/// that a fork holds passes to the fork. Does nothing if this brain does not have the task.
BrainErasure delete_task_in(const BrainStores& stores, const std::string& task_id, Time created_at, Time now);

/// Clears the task's open turn of what was forgotten while it ran.
BrainErasure clear_open_turn(const BrainStores& stores, std::int64_t task, Fingerprints pending);

}  // namespace engine::recall
