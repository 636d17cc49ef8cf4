#include "agent/context/standing_context.hpp"

#include <ranges>

#include <fmt/format.h>

#include "agent/turn.hpp"

namespace engine {
namespace {

constexpr std::string_view source = "application";

const ContextBlock* latest_context(const History& history) {
  for (const HistoryEntry& entry : std::views::reverse(history.entries)) {
    for (const Block& block : std::views::reverse(entry.message->content)) {
      if (const auto* context = std::get_if<ContextBlock>(&block);
          context != nullptr && context->source == source) {
        return context;
      }
    }
  }
  return nullptr;
}

}  // namespace

ContextBlock context_block(std::string_view context) {
  return {std::string(source), fmt::format("From the application:\n\n{}", context)};
}

void restate_context(Turn& turn) {
  const std::string& context = turn.root().state().context;
  const History& history = turn.log->history();
  if (context.empty() || history.entries.back().message->role == Role::assistant) {
    return;
  }
  ContextBlock block = context_block(context);
  if (const ContextBlock* shown = latest_context(history); shown == nullptr || shown->text != block.text) {
    turn.log->commit({.context = {std::move(block)}});
  }
}

}  // namespace engine
