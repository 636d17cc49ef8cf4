#include "instructions/added_context.hpp"

#include <algorithm>

#include "agent/context/compaction.hpp"
#include "agent/context/token_estimate.hpp"

namespace engine::instructions {
namespace {

const ContextBlock* newest_block(const journal::History& history, std::string_view source) {
  const ContextBlock* newest = nullptr;
  for (const journal::HistoryEntry& entry : history.entries) {
    for (const ContextBlock* block : blocks_of<ContextBlock>(*entry.message)) {
      newest = block->source == source ? block : newest;
    }
  }
  return newest;
}

}  // namespace

bool is_newly_compacted(const journal::History& history) {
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

AddedContext::AddedContext(agent::Turn& turn)
    : turn_(turn), room_(static_cast<std::size_t>(agent::input_limit(turn) * agent::bytes_per_token / 8)) {}

void AddedContext::add(ContextBlock block, std::string reminder) {
  const ContextBlock* shown = newest_block(turn_.log->history(), block.source);
  if (shown != nullptr && shown->text == block.text) {
    return;
  }
  if (block.text.size() <= room_) {
    room_ -= block.text.size();
    blocks_.push_back(std::move(block));
  } else if (shown == nullptr) {
    blocks_.push_back({std::move(block.source), std::move(reminder)});
  }
}

void AddedContext::commit() {
  if (!blocks_.empty() && turn_.log->history().entries.back().message->role != Role::assistant) {
    turn_.log->commit({.context = std::exchange(blocks_, {})});
  }
}

}  // namespace engine::instructions
