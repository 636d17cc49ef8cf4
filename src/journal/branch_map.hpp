#pragma once

// The branches that edits and retries made in a conversation. What a rewind took back is no branch.

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "brain/database.hpp"

namespace engine::journal {

/// Notes that `turn` leaves the conversation which ended at `leaf`, and goes on from the message `start`.
void add_branch(brain::Database& database, std::int64_t task, std::int64_t turn, std::int64_t leaf,
                std::optional<std::int64_t> start);

/// A conversation that an edit or a retry has left.
struct LeftBranch {
  /// Its first message that no newer branch has.
  std::string message_id;
  /// The message before that one, if there is any.
  std::optional<std::string> parent_id;
};

/// It may read the outline of every message, so build it on a worker.
class BranchMap {
 public:
  /// For a task that has left no branch it stays empty, unless `needs_leaves`.
  BranchMap(brain::Database& database, std::int64_t task, std::optional<std::int64_t> leaf,
            bool needs_leaves);

  /// Newest first.
  [[nodiscard]] const std::vector<LeftBranch>& left() const { return left_; }
  /// The ids of the messages that stand in the same place as this one, itself included, oldest first. None if
  /// it is the only one.
  [[nodiscard]] std::vector<std::string> versions_of(std::int64_t message) const;
  /// The last message of the newest branch that holds `message`. Empty if none does.
  [[nodiscard]] std::optional<std::int64_t> leaf_after(std::int64_t message) const;

 private:
  struct Node {
    std::string id;
    std::optional<std::int64_t> parent;
    std::int64_t turn = 0;
    std::string role;
    /// Set once it is known to be on a branch.
    std::optional<std::int64_t> leaf;
  };

  /// Returns the first message that was on no branch so far, if there is one.
  const Node* add_path(std::optional<std::int64_t> leaf);

  std::map<std::int64_t, Node> nodes_;
  /// The keys of the messages on the branches, by their parent and role.
  std::map<std::pair<std::optional<std::int64_t>, std::string>, std::set<std::int64_t>> siblings_;
  /// For each turn that wrote a message, whether any of those is on a branch.
  std::map<std::int64_t, bool> is_turn_shown_;
  std::vector<LeftBranch> left_;
};

}  // namespace engine::journal
