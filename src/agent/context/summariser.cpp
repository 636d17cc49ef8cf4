#include "agent/context/summariser.hpp"

#include <fmt/format.h>

#include "agent/context/history_work.hpp"
#include "agent/context/plain_text.hpp"
#include "agent/context/shown_history.hpp"
#include "agent/context/token_estimate.hpp"
#include "agent/entries.hpp"
#include "agent/spans.hpp"
#include "base/embedded.hpp"
#include "base/text.hpp"

namespace engine::agent {
namespace {

constexpr std::size_t max_summarised_result_bytes = 1500;
constexpr std::size_t max_message_bytes = 400'000;
constexpr std::int64_t min_part_bytes = 1000;
constexpr std::size_t bytes_per_word = 8;

std::string transcript_of(const journal::History& history, std::int64_t end) {
  std::string transcript;
  for (std::int64_t position = history.view.first_kept; position < end; ++position) {
    Message message = *history.at(position).message;
    hide_sources(message, history.view.hidden_sources);
    const std::string text = as_plain_text(message, max_summarised_result_bytes);
    transcript += with_middle_cut(text, max_message_bytes, "[...]");
  }
  return transcript;
}

/// Half of what the estimate says would fit: dense text takes far more tokens than prose.
std::int64_t part_bytes_for(const ModelFacts& model, std::size_t summary_bytes) {
  const std::int64_t room = (model.context_window - model.output_allowance) * bytes_per_token;
  return std::max(min_part_bytes, (room - static_cast<std::int64_t>(summary_bytes)) / 2);
}

Async<Result<std::string>> update_notes(Turn& turn, const std::string& model, std::string_view notes,
                                        std::string_view part, std::size_t summary_bytes) {
  const std::string text =
      fmt::format("<notes>\n{}\n</notes>\n\n<conversation>\n{}</conversation>", notes, part);
  llm::ModelRequest request{
      .model = model,
      .system = fmt::format(fmt::runtime(embedded_file("prompts/summariser.md")),
                            fmt::arg("words", summary_bytes / bytes_per_word)),
      .messages = {std::make_shared<Message>(Message{.role = Role::user, .content = {TextBlock{text}}})},
      .task_id = turn.task_id(),
      .parent_span = turn.span,
      .purpose = "summary",
      .result_secrets = result_secrets_for_traces(turn)};
  auto reply = CO_TRY(co_await turn.models.complete(std::move(request), nullptr, turn.stop.token()));
  journal::Entry entry;
  add_usage(entry, reply.model, reply.usage);
  turn.log->commit(std::move(entry));

  std::string updated = text_of({.content = std::move(reply.content)});
  if (trim(updated).empty() || reply.stop_reason == llm::StopReason::refusal) {
    co_return fail(ErrorCode::llm_provider_error, "The model wrote no summary of the conversation",
                   {{"reason", "malformed"}});
  }
  if (reply.stop_reason == llm::StopReason::max_tokens) {
    updated += "\n[These notes were cut off, and are incomplete.]";
  }
  co_return with_middle_cut(turn.secrets().mask(trim(updated)), summary_bytes, "[...]");
}

Async<Result<std::string>> summarise_with(Turn& turn, std::string model, const CompactionPlan& plan) {
  const std::string transcript = co_await with_history(
      turn, [&](const journal::History& history) { return transcript_of(history, plan.view.first_kept); });
  std::int64_t part_bytes = part_bytes_for(turn.models.facts(model), plan.summary_bytes);
  std::string notes = plan.view.summary;
  for (std::string_view unread = transcript; !unread.empty();) {
    const std::string_view part = head_of(unread, static_cast<std::size_t>(part_bytes));
    auto updated = co_await update_notes(turn, model, notes, part, plan.summary_bytes);
    if (updated) {
      notes = std::move(*updated);
      unread.remove_prefix(part.size());
    } else if (updated.error().code == ErrorCode::context_overflow && std::ssize(part) > min_part_bytes) {
      part_bytes = std::ssize(part) / 2;
    } else {
      co_return updated;
    }
  }
  co_return notes;
}

}  // namespace

Async<Result<std::string>> summarise(Turn& turn, const CompactionPlan& plan) {
  const llm::Models& models = turn.models;
  // Without LIGHT_MODEL, the conversation goes nowhere that the turn does not.
  const std::string model = models.light_model().empty() ? turn.agent.model : models.light_model();
  auto summary = co_await summarise_with(turn, model, plan);
  const bool has_other_model = models.facts(model).origin != models.facts(turn.agent.model).origin;
  if (!summary && has_other_model && !turn.stop.token().stop_requested()) {
    summary = co_await summarise_with(turn, turn.agent.model, plan);
  }
  co_return summary;
}

}  // namespace engine::agent
