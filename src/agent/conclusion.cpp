#include <fmt/format.h>

#include "agent/entries.hpp"
#include "agent/steps.hpp"
#include "agent/structured_output.hpp"
#include "base/embedded.hpp"

namespace engine::agent {
namespace {

constexpr int max_output_repairs = 1;

event::TurnCompleted completed(const journal::TurnState& state, journal::ReplyEnd end,
                               std::optional<json::value> output = {}) {
  event::TurnCompleted completed{.message_id = state.last_reply_id,
                                 .stop_reason = std::string(name_of(end)),
                                 .output = std::move(output)};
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

std::optional<Outcome> conclude_from_calls(const Turn& turn, const json::object& schema) {
  const journal::TurnState& state = turn.state();
  for (const journal::CallState& call : state.calls) {
    if (call.call.name != output_tool_name) {
      continue;
    }
    if (!call.failed) {
      return completed(state, journal::ReplyEnd::end_turn, submitted_output(schema, call.call));
    }
    if (failed_outputs(state) > max_output_repairs) {
      const auto violations = make_output_tool(schema)->input_problem(call.call.input);
      return invalid_output(call.call.defect.empty() ? violations.value_or("the call failed")
                                                     : call.call.defect);
    }
  }
  return std::nullopt;
}

std::optional<Outcome> conclude_from_text(Turn& turn, const json::object& schema) {
  const journal::TurnState& state = turn.state();
  auto output = parse_output(schema, state.final_reply->text);
  if (output) {
    return completed(state, state.final_reply->end, std::move(*output));
  }
  if (failed_outputs(state) >= max_output_repairs) {
    return invalid_output(output.error());
  }
  const std::string remedy = turn.find_tool(output_tool_name) != nullptr
                                 ? fmt::format("Give it by calling {}.", output_tool_name)
                                 : "Reply with only JSON that fits this schema: " + dump(schema);
  nudge(*turn.log, journal::record::Nudged{journal::Nudge::output_repair},
        fmt::format("A program must read your answer, and cannot: {}. {}", output.error(), remedy));
  return std::nullopt;
}

}  // namespace

std::optional<Outcome> conclude(Turn& turn) {
  const journal::TurnState& state = turn.state();
  const auto& schema = turn.options().output_schema;
  if (!state.final_reply) {
    return schema ? conclude_from_calls(turn, *schema) : std::nullopt;
  }
  const journal::ReplyEnd end = state.final_reply->end;
  if (end == journal::ReplyEnd::pause) {
    turn.log->commit({.records = {journal::record::Nudged{journal::Nudge::continuation}}});
    return std::nullopt;
  }
  if (end == journal::ReplyEnd::max_tokens && turn.settings.continue_past_max_tokens) {
    nudge(*turn.log, journal::record::Nudged{journal::Nudge::continuation},
          embedded_file("prompts/continue.md"));
    return std::nullopt;
  }
  if (schema && end != journal::ReplyEnd::refusal) {
    return conclude_from_text(turn, *schema);
  }
  return completed(state, end);
}

}  // namespace engine::agent
