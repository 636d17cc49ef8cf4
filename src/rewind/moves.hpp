#pragma once

// An edit, a retry and a rewind each move the end of a task's conversation. Memory then sets aside what it
// learned from the messages that were left, and brings back what it learned from those that returned.

#include <optional>
#include <string>
#include <vector>

#include <boost/describe/class.hpp>

#include "brain/database.hpp"

namespace engine::rewind {

/// It is stored until memory has followed it. Numbers are keys of messages.
struct Move {
  std::optional<std::int64_t> old_leaf;
  std::optional<std::int64_t> new_leaf;
  /// What only the old conversation has is set aside.
  bool is_edit = false;
  bool is_rewind = false;
  /// For a rewind: all from the first of these to the second is set aside, on whatever branch.
  std::int64_t first_later_message = 0;
  std::int64_t last_message = 0;
  /// For the undo of a rewind: the ids of the messages that were aside before it, in order.
  std::optional<std::vector<std::string>> aside_before;
};
BOOST_DESCRIBE_STRUCT(Move, (),
                      (old_leaf, new_leaf, is_edit, is_rewind, first_later_message, last_message,
                       aside_before))

/// Ids of messages, oldest first.
struct MovePlan {
  std::vector<std::string> removed;
  std::vector<std::string> restored;
  std::vector<std::string> are_aside;
  std::vector<std::string> to_set_aside;
  std::vector<std::string> to_bring_back;
};

/// It leaves out what memory has done already, so an interrupted move can be planned again. It reads the
/// whole task, and is empty for one that is being deleted.
MovePlan plan_move(brain::Database& database, std::int64_t task, const Move& move);

}  // namespace engine::rewind
