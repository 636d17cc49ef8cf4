#include "journal/branches.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace engine::journal {

Result<StoredMessage> find_message(Journal& journal, const Task& task, std::string_view id,
                                   std::string_view field) {
  if (auto found = journal.messages.find(task.key, id)) {
    return std::move(*found);
  }
  return fail(ErrorCode::not_found, fmt::format("`{}` is not a message of this task", field),
              {{"field", field}});
}

bool is_long_task(brain::Database& database, std::int64_t task) {
  return database.query("SELECT 1 FROM messages WHERE task = ? LIMIT 1 OFFSET 200", {task}).next();
}

MessageTree message_tree(brain::Database& database, std::int64_t task) {
  MessageTree tree;
  for (brain::Rows rows = database.query("SELECT key, id, parent FROM messages WHERE task = ?", {task});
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

std::vector<std::int64_t> keys_up_to(brain::Database& database, std::int64_t task, std::int64_t leaf) {
  std::vector<std::pair<std::int64_t, std::int64_t>> parents;
  for (brain::Rows rows =
           database.query("SELECT key, parent FROM messages WHERE task = ? AND +key <= ?", {task, leaf});
       rows.next();) {
    parents.emplace_back(rows.integer(0), rows.integer(1));
  }
  // A message's key is above its parent's.
  std::ranges::sort(parents, std::greater());
  std::vector<std::int64_t> path;
  std::int64_t next = leaf;
  for (const auto& [key, parent] : parents) {
    if (key == next) {
      path.push_back(key);
      next = parent;
    }
  }
  std::ranges::reverse(path);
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

}  // namespace engine::journal
