#pragma once

#include <algorithm>

#include "agent/context/compaction.hpp"
#include "agent/context/token_estimate.hpp"
#include "agent/turn.hpp"

namespace engine::instructions {

/// Whether the history has been made shorter, or rewritten after that, since the model last replied.
inline bool is_newly_compacted(const journal::History& history) {
  const journal::ContextView& view = history.view;
  if (view.first_kept == 0 && view.cleared_before == 0 && view.clipped_before == 0) {
    return false;
  }
  for (auto position = std::max(view.first_kept, view.rewritten_before); position < history.end();
       ++position) {
    if (history.at(position).message->role == Role::assistant) {
      return false;
    }
  }
  return true;
}

/// How much one kind of instructions may add to a message: an eighth of the window, which a compaction frees.
inline std::size_t max_added_bytes(const agent::Turn& turn) {
  return static_cast<std::size_t>(agent::input_limit(turn) * agent::bytes_per_token / 8);
}

/// The newest block of that source that the model is shown, or null.
inline const ContextBlock* shown_block(const journal::History& history, std::string_view source) {
  const ContextBlock* newest = nullptr;
  for (const journal::HistoryEntry& entry : history.entries) {
    for (const ContextBlock* block : blocks_of<ContextBlock>(*entry.message)) {
      newest = block->source == source ? block : newest;
    }
  }
  return newest;
}

}  // namespace engine::instructions
