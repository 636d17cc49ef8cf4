#include "agent/context/compaction.hpp"

#include <algorithm>

#include "agent/context/compaction_plan.hpp"
#include "agent/context/history_tool.hpp"
#include "agent/context/history_work.hpp"
#include "agent/context/shown_history.hpp"
#include "agent/context/summariser.hpp"
#include "agent/context/token_estimate.hpp"
#include "agent/loop.hpp"
#include "base/bytes.hpp"

namespace engine::agent {
namespace {

constexpr std::int64_t compact_at_percent = 90;
constexpr std::int64_t percent_kept_after_overflow = 75;
constexpr std::int64_t max_page_bytes = 50'000;

/// All that comes before the messages in a request.
std::string prefix_of(const Turn& turn) {
  std::string prefix = turn.system_prompt;
  for (const auto& tool : shown_tools(turn)) {
    const ToolDefinition& definition = tool->definition();
    prefix.append(definition.name).append(definition.description).append(definition.schema_text());
  }
  return prefix;
}

/// The limit in the units of the estimate, less the prefix.
std::int64_t message_budget(const Turn& turn, const ContextSize& size, std::int64_t prefix_tokens) {
  const std::int64_t limit = input_limit(turn) * compact_at_percent / 100;
  const std::int64_t estimated = prefix_tokens + size.estimated_messages;
  return std::max(limit * estimated / size.tokens - prefix_tokens,
                  std::min(limit, size.estimated_messages) / 4);
}

/// Returns whether the view changed.
Async<Result<bool>> compact(Turn& turn, std::int64_t budget) {
  if (turn.parent == nullptr) {
    for (Extension* extension : turn.loop.extensions()) {
      co_await extension->before_compaction(turn);
    }
  }
  journal::History history = turn.log->history();
  const std::size_t weight = weight_of_history(history);
  // The application's context comes back after a summary.
  const std::int64_t available = std::max(budget / 4, budget - estimate_tokens(turn.root().state().context));
  const CurrentRequest request = current_request(turn);
  CompactionPlan plan =
      co_await off_loop(weight, [&] { return plan_compaction(history, available, request); });
  if (plan.view == history.view) {
    co_return false;
  }
  const bool summarises = plan.view.first_kept > history.view.first_kept;
  if (summarises) {
    plan.view.summary = CO_TRY(co_await summarise(turn, plan));
  }

  const std::int64_t prefix_tokens = prefix_tokens_of(turn);
  const event::Compacted report = co_await off_loop(weight, [&] {
    journal::History compacted = history;
    compacted.change_view(plan.view);
    return event::Compacted{.before_tokens = measure(history, prefix_tokens).tokens,
                            .after_tokens = measure(compacted, prefix_tokens).tokens,
                            .strategy = summarises ? "summary" : "clear_tool_results"};
  });
  if (!summarises) {
    // An erasure may have changed these since the plan was made.
    const journal::ContextView& present = turn.log->history().view;
    plan.view.summary = present.summary;
    plan.view.requests = present.requests;
    plan.view.files = present.files;
    plan.view.attachments = present.attachments;
  }
  turn.log->commit({.records = {journal::record::Compacted{summarises}},
                    .view = std::move(plan.view),
                    .events = {report}});
  offer_history_tool(turn);
  co_await turn.log->read_ahead();
  // This copy is the last to hold the messages that were summarised.
  co_await off_loop(weight, [&] { history = {}; });
  co_return true;
}

Async<ContextSize> size_of_context(Turn& turn, std::int64_t prefix_tokens) {
  return with_history(
      turn, [prefix_tokens](const journal::History& history) { return measure(history, prefix_tokens); });
}

void note_changed_prefix(Turn& turn, std::string_view prefix) {
  const journal::History& history = turn.log->history();
  if (std::string digest = to_hex(sha256(prefix)); digest != history.view.prefix_digest) {
    journal::ContextView view = history.view;
    view.prefix_digest = std::move(digest);
    view.rewritten_before = history.end();
    turn.log->commit({.view = std::move(view)});
  }
}

}  // namespace

std::int64_t input_limit(const Turn& turn) {
  const ModelFacts model = turn.model();
  const std::int64_t output = turn.options().max_output_tokens.value_or(model.allowance_for(turn.effort()));
  return std::max(model.context_window - output, model.context_window / 4);
}

const tools::ToolList& shown_tools(const Turn& turn) {
  static const tools::ToolList none;
  return turn.state().tools_off && !turn.model().takes_tool_choice ? none : turn.tools;
}

std::int64_t prefix_tokens_of(const Turn& turn) {
  return estimate_tokens(prefix_of(turn));
}

Async<> prepare_context(Turn& turn) {
  std::string prefix = prefix_of(turn);
  const std::int64_t prefix_tokens = estimate_tokens(prefix);
  const ContextSize size = co_await size_of_context(turn, prefix_tokens);
  if (size.tokens > input_limit(turn) * compact_at_percent / 100) {
    // The request may still fit, so a failed summary does not end the turn.
    if (const auto compacted = co_await compact(turn, message_budget(turn, size, prefix_tokens));
        !compacted) {
      turn.sink.report({.kind = "compaction_failed",
                        .level = log::Level::warning,
                        .task_id = turn.task_id(),
                        .fields = to_json(compacted.error())});
    }
    // The first compaction adds the tool that reads the history.
    prefix = prefix_of(turn);
  }
  note_changed_prefix(turn, prefix);
}

Async<Result<bool>> shrink_context(Turn& turn) {
  const std::int64_t prefix_tokens = prefix_tokens_of(turn);
  const ContextSize size = co_await size_of_context(turn, prefix_tokens);
  const std::int64_t less_than_now = size.estimated_messages * percent_kept_after_overflow / 100;
  co_return co_await compact(turn, std::min(less_than_now, message_budget(turn, size, prefix_tokens)));
}

CurrentRequest current_request(Turn& turn) {
  const journal::History& history = turn.log->history();
  const journal::StoredTurn& stored = turn.log->turn();
  std::int64_t start = history.end() - 1;
  const auto is_of_this_turn = [&](std::int64_t position) {
    return history.at(position).message->created_at >= stored.started_at;
  };
  while (start > history.view.first_kept && is_of_this_turn(start - 1) && is_of_this_turn(start)) {
    --start;
  }
  while (start > history.view.first_kept && history.at(start).message->role != Role::user) {
    --start;
  }
  return {stored.id, start};
}

void offer_history_tool(Turn& turn) {
  // A model without tools may not take any, but one that has been sent many images does.
  const journal::ContextView& view = turn.log->history().view;
  if (leaves_something_out(view) && (!turn.tools.empty() || view.media_before > 0) &&
      turn.find_tool(history_tool_name) == nullptr) {
    // A page takes about a sixth of the window.
    const auto page_bytes = std::min(max_page_bytes, input_limit(turn) * bytes_per_token / 6);
    turn.tools.push_back(make_history_tool(turn.journal, *turn.log, static_cast<std::size_t>(page_bytes)));
  }
}

}  // namespace engine::agent
