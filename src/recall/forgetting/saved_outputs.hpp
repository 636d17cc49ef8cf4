#pragma once

// The Engine saves a command's long output in the task's /tmp, and names the file in the call's result.

#include <map>
#include <string>

#include "base/files.hpp"
#include "recall/forgetting/changes.hpp"
#include "recall/forgetting/exposure.hpp"

namespace engine::recall {

/// Where a task's saved outputs stand in its conversation.
struct SavedOutputs {
  /// Notes the files that a result names. The first result to name one is the one that it belongs to.
  void add_named_in(std::string_view result, const Exposure& exposure);
  /// Takes in what a later pass over the same task found.
  void merge(const SavedOutputs& later);

  /// By file name.
  std::map<std::string, Exposure> named;
  /// For those that no result names, such as a job's unread output.
  Exposure unnamed;
};

/// Removes the outputs of forgotten turns from `folder`, and cuts the target out of later ones. It reads
/// files, so call it on a worker.
void erase_in_saved_outputs(const fs::path& folder, const SavedOutputs& outputs, const Target& target,
                            bool is_dry_run, TaskChanges& changes);

}  // namespace engine::recall
