#include <fmt/format.h>

#include "agent/entries.hpp"
#include "agent/steps.hpp"
#include "agent/structured_output.hpp"
#include "base/embedded.hpp"
#include "base/off_loop.hpp"

namespace engine::agent {
namespace {

constexpr int max_output_repairs = 1;

event::TurnCompleted completed(const journal::TurnState& state, journal::ReplyEnd end,
                               std::optional<json::value> output = {}) {
  event::TurnCompleted completed{.message_id = state.last_reply_id, .stop_reason = std::string(name_of(end))};
  if (output) {
    completed.output.emplace(std::move(*output));
  }
  if (state.final_reply && !state.final_reply->stop_details.empty()) {
    completed.stop_details = state.final_reply->stop_details;
  }
  return completed;
}

int failed_outputs(const journal::TurnState& state) {
  const auto failed_calls = state.failures_by_tool.find(std::string(output_tool_name));
  return state.output_repairs + (failed_calls == state.failures_by_tool.end() ? 0 : failed_calls->second);
}

Error invalid_output(std::string_view problem) {
  return {
      ErrorCode::validation_failed,
      fmt::format("The model's answer does not fit output_schema, even after a second attempt: {}", problem),
      {{"field", "output_schema"}}};
}

Async<std::optional<Outcome>> conclude_from_calls(const Turn& turn, const json::object& schema) {
  const journal::TurnState& state = turn.state();
  for (const journal::CallState& submitted : state.calls) {
    const ToolCall& call = submitted.call;
    if (call.name != output_tool_name) {
      continue;
    }
    const std::size_t size = bounded_size(call.input);
    if (!submitted.failed) {
      json::value output = co_await off_loop(size, [&] { return submitted_output(schema, call); });
      co_return completed(state, journal::ReplyEnd::end_turn, std::move(output));
    }
    if (failed_outputs(state) > max_output_repairs) {
      const auto violations =
          co_await off_loop(size, [&] { return make_output_tool(schema)->input_problem(call.input); });
      co_return invalid_output(call.defect.empty() ? violations.value_or("the call failed") : call.defect);
    }
  }
  co_return std::nullopt;
}

Async<std::optional<Outcome>> conclude_from_text(Turn& turn, const json::object& schema) {
  const journal::TurnState& state = turn.state();
  const journal::FinalReply& reply = state.final_reply.value();
  auto output = co_await off_loop(reply.text.size(), [&] { return parse_output(schema, reply.text); });
  if (output) {
    co_return completed(state, reply.end, std::move(*output));
  }
  if (failed_outputs(state) >= max_output_repairs) {
    co_return invalid_output(output.error());
  }
  const std::string remedy = turn.find_tool(output_tool_name) != nullptr
                                 ? fmt::format("Give it by calling {}.", output_tool_name)
                                 : "Reply with only JSON that fits this schema: " + dump(schema);
  nudge(*turn.log, journal::record::Nudged{journal::Nudge::output_repair},
        fmt::format("A program must read your answer, and cannot: {}. {}", output.error(), remedy));
  co_return std::nullopt;
}

}  // namespace

Async<std::optional<Outcome>> conclude(Turn& turn) {
  const journal::TurnState& state = turn.state();
  const auto& schema = turn.options().output_schema;
  if (!state.final_reply && schema) {
    co_return co_await conclude_from_calls(turn, *schema);
  }
  if (!state.final_reply) {
    co_return std::nullopt;
  }
  const journal::ReplyEnd end = state.final_reply->end;
  if (end == journal::ReplyEnd::pause) {
    turn.log->commit({.records = {journal::record::Nudged{journal::Nudge::continuation}}});
    co_return std::nullopt;
  }
  if (end == journal::ReplyEnd::max_tokens && turn.settings.continue_past_max_tokens) {
    nudge(*turn.log, journal::record::Nudged{journal::Nudge::continuation},
          embedded_file("prompts/continue.md"));
    co_return std::nullopt;
  }
  if (schema && end != journal::ReplyEnd::refusal) {
    co_return co_await conclude_from_text(turn, *schema);
  }
  co_return completed(state, end);
}

}  // namespace engine::agent
