#include "agent/context/standing_context.hpp"

#include <ranges>

#include <fmt/format.h>

#include "agent/deferred_tools.hpp"
#include "agent/intake.hpp"
#include "agent/turn.hpp"

namespace engine::agent {
namespace {

constexpr std::string_view application_source = "application";
constexpr std::string_view no_context =
    "[What the application said with earlier messages no longer applies.]";

const ContextBlock* latest_block(const journal::History& history, std::string_view source) {
  for (const journal::HistoryEntry& entry : std::views::reverse(history.entries)) {
    for (const Block& block : std::views::reverse(entry.message->content)) {
      if (const auto* context = std::get_if<ContextBlock>(&block);
          context != nullptr && context->source == source) {
        return context;
      }
    }
  }
  return nullptr;
}

/// Returns nothing if the history already shows the current context.
std::optional<ContextBlock> context_update(std::string_view context, const journal::History& history) {
  const ContextBlock* shown = latest_block(history, application_source);
  const std::string text =
      context.empty()
          ? std::string(no_context)
          : fmt::format("From the application, in place of anything that it said earlier:\n\n{}", context);
  if (shown != nullptr ? shown->text == text : context.empty()) {
    return std::nullopt;
  }
  return ContextBlock{std::string(application_source), text};
}

}  // namespace

void restate_context(Turn& turn) {
  const journal::History& history = turn.log->history();
  if (history.entries.back().message->role == Role::assistant) {
    return;
  }
  journal::Entry entry;
  if (auto news = context_update(turn.root().state().context, history)) {
    entry.context.push_back(std::move(*news));
  }
  if (history.view.first_kept > 0 && latest_block(history, time_source) == nullptr) {
    entry.context.push_back(time_of_sending(turn.journal, turn.settings, turn.root().log->task().key));
  }
  for (NeededDefinition& needed : needed_definitions(turn)) {
    const ContextBlock* shown = latest_block(history, needed.block.source);
    if (shown == nullptr || (needed.corrects_call && shown->text != needed.block.text)) {
      entry.context.push_back(std::move(needed.block));
    }
  }
  if (!entry.context.empty()) {
    turn.log->commit(std::move(entry));
  }
}

}  // namespace engine::agent
