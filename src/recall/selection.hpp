#pragma once

#include <string>
#include <vector>

#include "journal/context_view.hpp"
#include "memory/search/query.hpp"

namespace engine::recall {

/// The memories that are attached to one message.
struct Selection {
  /// Rules, facts and people, and then episodes in the order they happened.
  std::string lines;
  std::vector<std::string> item_ids;
  /// For `memory_retrieval`: each item, and why it is there.
  json::array report;
};

/// What the history does not show already: every standing rule, and the best hits that fit in a block of
/// `tokens`.
Selection select_memories(const std::vector<memory::Fact>& rules, const memory::SearchResults& found,
                          const journal::History& history, std::int64_t tokens);

}  // namespace engine::recall
