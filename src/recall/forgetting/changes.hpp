#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/json.hpp"

namespace engine::recall {

struct TaskChanges {
  std::set<std::string> messages_erased;
  std::set<std::string> messages_changed;
  /// The ids of the items whose copies it loses, or has cut.
  std::set<std::string> recalled_copies;
  /// The keys of the notes that go or change.
  std::set<std::string> notes;
  bool title_changed = false;
  std::set<std::int64_t> events;
  /// File names in its /tmp.
  std::set<std::string> outputs_erased;
  std::set<std::string> outputs_changed;
  /// Why a saved output could not be read or written.
  std::set<std::string> errors;

  bool operator==(const TaskChanges&) const = default;
};

/// What an erasure does to one brain.
struct BrainChanges {
  std::set<std::string> items_erased;
  std::set<std::string> items_changed;
  /// By item id, the fork that it passes to.
  std::map<std::string, std::string> items_passed;
  /// By task id.
  std::map<std::string, TaskChanges> tasks;
  /// The ids of the stored permission rules that repeat the target: those that go, and those that stay.
  std::set<std::string> rules_revoked;
  std::set<std::string> rules_left;

  [[nodiscard]] bool empty() const;
};

struct CopyChanges {
  std::string file_name;
  BrainChanges changes;
  /// Set if the copy could not be opened or written.
  std::string error;
};

/// A message of the user that may state what was forgotten, and is kept because no record shows which
/// sentence does.
struct LeftMessage {
  std::string task_id;
  std::string message_id;
  /// Empty if it has no episode.
  std::string episode_id;
};

/// Everything that an erasure takes or changes.
struct Changes {
  BrainChanges brain;
  std::vector<CopyChanges> copies;
  std::vector<LeftMessage> left;
};

json::object to_json(const Changes& changes);

}  // namespace engine::recall
