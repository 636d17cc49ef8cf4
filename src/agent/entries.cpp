#include "agent/entries.hpp"

#include "base/bytes.hpp"

namespace engine::agent {
namespace {

std::string fingerprint_of(const ToolCall& call, const ToolOutput& output) {
  std::string parts = call.name + dump(call.input) + sha256(output.text) + output.error_text();
  for (const MediaBlock& media : output.media) {
    parts += media.digest.empty() ? sha256(media.base64 ? *media.base64 : media.url) : media.digest;
  }
  return to_hex(sha256(parts).substr(0, 8));
}

}  // namespace

void add_result(journal::Entry& entry, const ToolCall& call, ToolOutput output) {
  entry.records.emplace_back(journal::record::Delivered{
      .failed = output.error.has_value(),
      .fingerprint = output.progress == Progress::made ? "" : fingerprint_of(call, output),
      .has_unknown_effects = output.progress == Progress::unknown});
  event::ToolFinished finished{call.id, output.text};
  if (output.error) {
    finished.error = output.error_text();
  }
  if (!output.diff.empty()) {
    finished.diff = std::exchange(output.diff, {});
  }
  entry.events.emplace_back(std::move(finished));
  Message& message = entry.messages.emplace_back(Message{.role = Role::tool});
  message.content.emplace_back(ToolResult{call.id, std::move(output)});
}

void add_answer(journal::Entry& entry, const PendingRequest& request, Answer answer) {
  event::RequestResolved resolved{{request.id, request.parent_call_id}, answer.text, answer.source};
  if (answer.input) {
    resolved.input = *answer.input;
  }
  entry.events.emplace_back(std::move(resolved));
  entry.records.emplace_back(journal::record::Answered{request.id, std::move(answer)});
  entry.durability = brain::Durability::synced;
}

void add_discard(journal::Entry& entry, const journal::TurnState& state) {
  if (!state.open_reply_id.empty()) {
    entry.records.emplace_back(journal::record::ReplyDiscarded{});
    entry.events.emplace_back(event::ContentDiscarded{state.open_reply_id});
  }
}

void add_steers(journal::Entry& entry, const journal::TurnState& state) {
  for (const auto& [message_id, text, sent_at] : state.steers) {
    entry.messages.push_back(
        {.id = message_id, .role = Role::user, .content = {TextBlock{text}, ContextBlock{"time", sent_at}}});
    entry.events.emplace_back(event::Steered{message_id, text});
  }
  entry.records.emplace_back(journal::record::SteersDelivered());
}

void nudge(journal::TurnLog& log, journal::Record reason, std::string_view text) {
  journal::Entry entry;
  add_nudge(entry, std::move(reason), text);
  log.commit(std::move(entry));
}

void add_nudge(journal::Entry& entry, journal::Record reason, std::string_view text) {
  entry.records.push_back(std::move(reason));
  entry.messages.push_back({.role = Role::user, .content = {ContextBlock{"nudge", std::string(text)}}});
}

void add_usage(journal::Entry& entry, const std::string& model, const Usage& usage) {
  entry.records.emplace_back(journal::record::Spent{usage});
  entry.events.emplace_back(event::ModelUsed{usage, model});
}

ToolOutput unknown_outcome() {
  return tool_failure(
      Reason::outcome_unknown,
      "the Engine was interrupted while this call ran, so it may or may not have taken effect. "
      "Check before you repeat it.");
}

}  // namespace engine::agent
