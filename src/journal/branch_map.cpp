#include "journal/branch_map.hpp"

namespace engine::journal {

void add_branch(brain::Database& database, std::int64_t task, std::int64_t turn, std::int64_t leaf,
                std::optional<std::int64_t> start) {
  database.execute("INSERT INTO branches VALUES (?, ?, ?, ?)", {task, turn, leaf, start});
}

BranchMap::BranchMap(brain::Database& database, std::int64_t task, std::optional<std::int64_t> leaf,
                     bool needs_leaves) {
  brain::Rows branches =
      database.query("SELECT turn, leaf, start FROM branches WHERE task = ? ORDER BY turn DESC", {task});
  bool has_branch = branches.next();
  if (!has_branch && !needs_leaves) {
    return;
  }
  for (brain::Rows rows =
           database.query("SELECT key, id, parent, turn, role FROM messages WHERE task = ?", {task});
       rows.next();) {
    nodes_[rows.integer(0)] = {rows.text(1), rows.optional_integer(2), rows.integer(3), rows.text(4)};
    is_turn_shown_[rows.integer(3)] = false;
  }
  add_path(leaf);
  for (; has_branch; has_branch = branches.next()) {
    // A rewind that took back an edit also took the version that the edit had replaced.
    // A retry that wrote nothing stays as long as the message that it went on from.
    const auto edit = is_turn_shown_.find(branches.integer(0));
    const bool was_rewound = edit != is_turn_shown_.end() ? !edit->second : !leaf_after(branches.integer(2));
    if (const Node* first = was_rewound ? nullptr : add_path(branches.integer(1))) {
      left_.push_back(
          {first->id, first->parent.transform([&](std::int64_t key) { return nodes_.at(key).id; })});
    }
  }
}

const BranchMap::Node* BranchMap::add_path(std::optional<std::int64_t> leaf) {
  const Node* first = nullptr;
  for (auto key = leaf; key && !nodes_.at(*key).leaf; key = first->parent) {
    Node& node = nodes_.at(*key);
    node.leaf = leaf;
    siblings_[{node.parent, node.role}].insert(*key);
    is_turn_shown_[node.turn] = true;
    first = &node;
  }
  return first;
}

std::vector<std::string> BranchMap::versions_of(std::int64_t message) const {
  std::vector<std::string> ids;
  if (leaf_after(message)) {
    const Node& node = nodes_.at(message);
    for (const std::int64_t key : siblings_.at({node.parent, node.role})) {
      ids.push_back(nodes_.at(key).id);
    }
  }
  return ids.size() > 1 ? ids : std::vector<std::string>();
}

std::optional<std::int64_t> BranchMap::leaf_after(std::int64_t message) const {
  const auto found = nodes_.find(message);
  return found != nodes_.end() ? found->second.leaf : std::nullopt;
}

}  // namespace engine::journal
