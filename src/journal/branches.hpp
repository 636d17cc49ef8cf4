#pragma once

// Continues a conversation from an earlier message, in the same task or in a fork of it.

#include <map>
#include <optional>
#include <set>
#include <string>

#include "journal/journal.hpp"

namespace engine::journal {

/// Finds a message on any branch of a task. `field` is where the client gave its id.
Result<StoredMessage> find_message(Journal& journal, const Task& task, std::string_view id,
                                   std::string_view field);

struct TreeNode {
  std::string id;
  std::optional<std::int64_t> parent;
};

/// A task's messages on every branch, by key, which is oldest first.
using MessageTree = std::map<std::int64_t, TreeNode>;

MessageTree message_tree(Journal& journal, std::int64_t task);
/// The keys of `leaf` and its ancestors.
std::set<std::int64_t> path_to(const MessageTree& tree, std::optional<std::int64_t> leaf);

/// The keys of the turn in which a message was written, and of those that answered it again. A fork's copy
/// has none.
std::set<std::int64_t> turns_of_message(Journal& journal, std::int64_t task, std::int64_t message);

/// Whether another task has a copy of the message. That copy stays when this task is rewound past it.
bool is_shared_with_fork(Journal& journal, std::string_view message_id);

/// A new task with its own copy of the conversation up to `message_id`, or of all of it. Calls whose results
/// come after that point get an error result.
Result<Task> fork_task(Journal& journal, const Task& source, const std::optional<std::string>& message_id,
                       const std::string& new_task_id);

}  // namespace engine::journal
