#include <ranges>

#include <fmt/format.h>

#include "agent/context/calls_as_prose.hpp"
#include "agent/context/compaction.hpp"
#include "agent/context/history_work.hpp"
#include "agent/context/shown_history.hpp"
#include "agent/context/shown_media.hpp"
#include "agent/context/standing_context.hpp"
#include "agent/context/truncation.hpp"
#include "agent/recovery.hpp"
#include "agent/reply_writer.hpp"
#include "agent/spans.hpp"
#include "agent/steps.hpp"
#include "agent/structured_output.hpp"

namespace engine::agent {
namespace {

// Some providers refuse a lower output limit.
constexpr std::int64_t min_output_tokens = 16;

/// Returns the turn's output limit, lowered to what is left of its token budget.
std::optional<std::int64_t> output_limit(const Turn& turn) {
  const auto given = turn.options().max_output_tokens;
  const auto budget = turn.options().budget.max_tokens;
  if (!budget || turn.effort() > Effort::none) {
    return given;
  }
  const std::int64_t left = *budget - turn.state().usage.input_tokens - turn.state().usage.output_tokens;
  if (left >= given.value_or(turn.model().output_ceiling)) {
    return given;
  }
  return std::max(std::min(left, given.value_or(turn.model().output_allowance)), min_output_tokens);
}

std::shared_ptr<const Message> last_reply_of(Turn& turn) {
  for (const journal::HistoryEntry& entry : std::views::reverse(turn.log->history().entries)) {
    if (entry.message->role == Role::assistant) {
      return entry.message;
    }
  }
  return nullptr;
}

void watch_cache(Turn& turn, CacheMonitor& monitor, const Usage& usage) {
  if (!turn.settings.monitor_cache) {
    return;
  }
  if (const auto alert = monitor.observe(turn.log->history(), usage, turn.now())) {
    turn.log->emit(*alert);
    turn.sink.report({.kind = "cache_hit_ratio_alert",
                      .level = log::Level::warning,
                      .task_id = turn.task_id(),
                      .fields = {{"ratio", alert->ratio}}});
  }
}

/// Detects a request that the server truncated, since its reply answers only a part of what was asked.
Async<std::optional<Error>> silent_overflow(Turn& turn, const llm::Reply& reply) {
  if (!turn.models.facts(reply.origin).drops_old_messages) {
    co_return std::nullopt;
  }
  const std::int64_t counted = reply.usage.input_tokens;
  const std::int64_t prefix_tokens = prefix_tokens_of(turn);
  const auto window = co_await with_history(turn, [&](const journal::History& history) {
    return window_revealed_by(counted, history, prefix_tokens, reply.origin);
  });
  if (!window) {
    co_return std::nullopt;
  }
  turn.models.record_context_window(reply.origin, *window);
  co_return Error{
      ErrorCode::context_overflow,
      fmt::format("{} read only {} tokens of a longer request, and dropped the rest. Give its server a "
                  "larger window (for Ollama, OLLAMA_CONTEXT_LENGTH), and the same in LLM_CONTEXT_WINDOW",
                  reply.origin, counted),
      {{"reason", "overflow"}, {"model", reply.origin}, {"context_window", *window}}};
}

/// Why a reply that the provider completed cannot be used, if it cannot.
Async<std::optional<Error>> defect_of(Turn& turn, const llm::Reply& reply) {
  const auto imitates_one_of = [&](const tools::ToolList& tools) {
    return imitates_call(text_of({.content = reply.content}), tools);
  };
  if (turn.state().tools_off && (imitates_one_of(turn.tools) || imitates_one_of(turn.deferred_tools))) {
    co_return Error{ErrorCode::llm_provider_error,
                    fmt::format("{} wrote a tool call when it was asked for an answer", reply.origin),
                    {{"reason", "empty"}, {"model", reply.origin}, {"imitated_call", true}}};
  }
  co_return co_await silent_overflow(turn, reply);
}

Async<Result<>> call_model(Turn& turn, const Recovery& recovery, CacheMonitor& cache_monitor) {
  llm::ModelRequest request = co_await request_for(turn);
  recovery.adjust(request);
  ReplyWriter writer(turn);
  auto reply = co_await turn.models.complete(std::move(request), &writer, turn.stop.token());
  std::optional<Error> defect;
  if (reply) {
    defect = co_await defect_of(turn, *reply);
  }
  if (defect) {
    writer.on_unused_reply(reply->model, reply->usage);
    reply = std::unexpected(std::move(*defect));
  }
  if (reply) {
    watch_cache(turn, cache_monitor, reply->usage);
    co_await writer.complete(std::move(*reply));
  } else if (turn.stop.token().stop_requested()) {
    writer.keep_partial_text();
  } else {
    writer.discard();
    co_return std::unexpected(std::move(reply.error()));
  }
  co_return Result<>();
}

}  // namespace

Async<llm::ModelRequest> request_for(Turn& turn) {
  const journal::History& history = turn.log->history();
  llm::ModelRequest request{.model = turn.agent.model,
                            .system = turn.system_prompt,
                            .tools_off = turn.state().tools_off,
                            .max_tokens = output_limit(turn),
                            .effort = turn.effort(),
                            .temperature = turn.options().temperature,
                            .may_be_empty = !turn.state().continued_text.empty(),
                            .task_id = turn.task_id(),
                            .parent_span = turn.span,
                            .purpose = "turn",
                            .result_secrets = result_secrets_for_traces(turn)};
  if (turn.parent != nullptr) {
    request.parent_call_id = turn.log->parent_call_id();
    request.parent_reply = last_reply_of(*turn.parent);
  }
  const auto since_rewrite = static_cast<std::size_t>(history.end() - history.view.rewritten_before);
  for (const auto& tool : shown_tools(turn)) {
    request.tools.emplace_back(tool, &tool->definition());
  }
  if (turn.find_tool(output_tool_name) == nullptr) {
    request.output_schema = turn.options().output_schema;
  }
  request.messages = co_await with_history(turn, shown_messages);
  request.stale_reasoning_before = request.messages.size() - since_rewrite;
  co_return request;
}

Async<Result<>> ask_model(Turn& turn, const Extensions& extensions, CacheMonitor& cache_monitor) {
  Recovery recovery(turn);
  while (true) {
    co_await turn.log->read_ahead();
    for (Extension* extension : extensions) {
      co_await extension->before_model(turn);
    }
    if (turn.stop.token().stop_requested() || turn.state().halted) {
      co_return Result<>();
    }
    limit_media(turn);
    // The context counts towards the size of the request, and a compaction may take it out again.
    restate_context(turn);
    co_await prepare_context(turn);
    restate_context(turn);
    for (Extension* extension : extensions) {
      co_await extension->add_context(turn);
    }
    Result<> replied = co_await call_model(turn, recovery, cache_monitor);
    if (replied) {
      co_return replied;
    }
    const auto may_retry = co_await recovery.after(replied.error());
    if (turn.stop.token().stop_requested()) {
      co_return Result<>();
    }
    if (!CO_TRY(may_retry)) {
      co_return replied;
    }
  }
}

}  // namespace engine::agent
