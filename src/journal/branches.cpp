#include "journal/branches.hpp"

#include <fmt/format.h>

#include "base/ids.hpp"
#include "brain/transaction.hpp"
#include "journal/task_labels.hpp"

namespace engine::journal {
namespace {

/// A result for each call of the last round up to `leaf` that has none yet.
std::vector<Message> missing_results(MessageStore& messages, std::int64_t leaf, Time now) {
  std::vector<Message> missing;
  std::size_t answered = 0;
  messages.walk_back(leaf, [&](const StoredMessage& stored) {
    if (stored.message.role == Role::tool) {
      ++answered;
      return true;
    }
    const auto calls = blocks_of<ToolCall>(stored.message);
    for (std::size_t index = answered; index < calls.size(); ++index) {
      const ToolResult result{
          calls[index]->id,
          tool_failure(Reason::outcome_unknown,
                       "the conversation was forked before this call's result. Check before you repeat it.")};
      missing.push_back({.id = new_id("msg"), .role = Role::tool, .content = {result}, .created_at = now});
    }
    return false;
  });
  return missing;
}

}  // namespace

Result<StoredMessage> find_message(Journal& journal, const Task& task, std::string_view id,
                                   std::string_view field) {
  if (auto found = journal.messages.find(task.key, id)) {
    return std::move(*found);
  }
  return fail(ErrorCode::not_found, fmt::format("`{}` is not a message of this task", field),
              {{"field", field}});
}

MessageTree message_tree(Journal& journal, std::int64_t task) {
  MessageTree tree;
  for (brain::Rows rows =
           journal.brain.database().query("SELECT key, id, parent FROM messages WHERE task = ?", {task});
       rows.next();) {
    tree[rows.integer(0)] = {rows.text(1), rows.optional_integer(2)};
  }
  return tree;
}

std::set<std::int64_t> path_to(const MessageTree& tree, std::optional<std::int64_t> leaf) {
  std::set<std::int64_t> path;
  for (auto key = leaf; key; key = tree.at(*key).parent) {
    path.insert(*key);
  }
  return path;
}

std::set<std::int64_t> turns_of_message(Journal& journal, std::int64_t task, std::int64_t message) {
  std::set<std::int64_t> turns;
  for (brain::Rows rows = journal.brain.database().query(
           "SELECT turn FROM messages WHERE task = ? AND (key = ? OR (parent = ? AND role = 'assistant'))",
           {task, message, message});
       rows.next();) {
    turns.insert(rows.integer(0));
  }
  turns.erase(no_turn);
  return turns;
}

bool is_shared_with_fork(Journal& journal, std::string_view message_id) {
  return journal.messages.tasks_with(message_id).size() > 1;
}

Result<Task> fork_task(Journal& journal, const Task& source, const std::optional<std::string>& message_id,
                       const std::string& new_task_id) {
  if (journal.tasks.find(new_task_id)) {
    return fail(ErrorCode::conflict, "`new_task_id` names a task that exists", {{"field", "new_task_id"}});
  }
  std::optional<std::int64_t> last = source.leaf;
  if (message_id) {
    last = TRY(find_message(journal, source, *message_id, "message_id")).key;
  }
  if (!last) {
    return fail(ErrorCode::conflict, "The task has been rewound to its start, so there is nothing to fork");
  }
  const Time now = journal.clock.now();
  const std::int64_t event_id = journal.event_ids.take(1);

  brain::Transaction transaction(journal.brain.database(), brain::Durability::synced);
  const std::int64_t task = journal.tasks.save(new_task_id, source.agent, now).key;
  std::int64_t leaf = journal.messages.copy_path(*last, task, no_turn);
  for (Message& result : missing_results(journal.messages, leaf, now)) {
    leaf = journal.messages.append(task, no_turn, leaf, result, 0);
  }
  journal.tasks.set_memory(task, source.memory);
  journal.tasks.copy_memory(source.key, task);
  journal.tasks.set_workspace(task, source.workspace);
  set_labels(journal.brain.database(), task, labels_of(journal.brain.database(), source.key));
  journal.tasks.set_leaf(task, leaf);
  journal.tasks.settle(task, event_id, now);
  transaction.commit();
  return journal.tasks.get(task);
}

}  // namespace engine::journal
