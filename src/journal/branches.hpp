#pragma once

// The tree of a task's messages, in which an edit, a retry or a rewind goes on from an earlier one.

#include <map>
#include <optional>
#include <set>
#include <string>

#include "brain/transaction.hpp"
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

/// Whether reading something of each of the task's messages would hold the event loop.
bool is_long_task(brain::Database& database, std::int64_t task);

/// Calls `job(Database&)` on a worker if `is_long`, and otherwise at once.
template <class Job>
Async<std::invoke_result_t<Job&, brain::Database&>> read_off_loop_if(bool is_long, Journal& journal,
                                                                     Job job) {
  if (!is_long) {
    co_return job(journal.brain.database());
  }
  co_return co_await journal.brain.read([&](brain::Database& reader) {
    const brain::Transaction snapshot(reader);
    return job(reader);
  });
}

/// Read that of a long task on a worker.
MessageTree message_tree(brain::Database& database, std::int64_t task);
/// The keys of `leaf` and its ancestors.
std::set<std::int64_t> path_to(const MessageTree& tree, std::optional<std::int64_t> leaf);

/// The same in rising order, from an index alone. Even for a long task it takes only a few milliseconds.
std::vector<std::int64_t> keys_up_to(brain::Database& database, std::int64_t task, std::int64_t leaf);

/// The keys of the turn in which a message was written, and of those that answered it again. A fork's copy
/// has none.
std::set<std::int64_t> turns_of_message(Journal& journal, std::int64_t task, std::int64_t message);

}  // namespace engine::journal
