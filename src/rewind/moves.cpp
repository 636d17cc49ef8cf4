#include "rewind/moves.hpp"

#include <algorithm>

#include "journal/branches.hpp"
#include "memory/ledger.hpp"

namespace engine::rewind {

MovePlan plan_move(brain::Database& database, std::int64_t task, const Move& move) {
  MovePlan plan;
  if (!database.query("SELECT 1 FROM tasks WHERE key = ? AND root IS NULL", {task}).next()) {
    return plan;
  }
  const journal::MessageTree tree = journal::message_tree(database, task);
  const std::set<std::int64_t> old_path = journal::path_to(tree, move.old_leaf);
  const std::set<std::int64_t> new_path = journal::path_to(tree, move.new_leaf);
  for (const auto& [key, message] : tree) {
    if (old_path.contains(key) != new_path.contains(key)) {
      (old_path.contains(key) ? plan.removed : plan.restored).push_back(message.id);
    }
    const bool is_aside = memory::has_tombstone(database, message.id);
    if (is_aside) {
      plan.are_aside.push_back(message.id);
    }
    const bool is_taken_back = (move.is_edit && old_path.contains(key)) ||
                               (key >= move.first_later_message && key <= move.last_message);
    const bool stays_aside =
        move.aside_before ? std::ranges::binary_search(*move.aside_before, message.id) : is_aside;
    const bool belongs_aside = !new_path.contains(key) && (is_taken_back || stays_aside);
    if (is_aside && !belongs_aside) {
      plan.to_bring_back.push_back(message.id);
    } else if (!is_aside && belongs_aside &&
               journal::MessageStore(database).tasks_with(message.id).size() == 1) {
      // A message that a fork has too is still a part of a conversation.
      plan.to_set_aside.push_back(message.id);
    }
  }
  return plan;
}

}  // namespace engine::rewind
