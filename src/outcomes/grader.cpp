#include "outcomes/grader.hpp"

#include <fmt/format.h>

#include "agent/budget.hpp"
#include "agent/context/shown_history.hpp"
#include "agent/sub_agent.hpp"
#include "base/embedded.hpp"

namespace engine::outcomes {
namespace {

constexpr std::size_t max_quoted_bytes = 50'000;

constexpr std::string_view verdict_schema = R"({
  "type": "object",
  "properties": {
    "explanation": {"type": "string", "description": "Each criterion that is not met, and what would meet it"},
    "result": {"type": "string", "enum": ["satisfied", "needs_revision"]}
  },
  "required": ["explanation", "result"],
  "additionalProperties": false
})";

/// What the user wrote in this turn. A retry has written nothing, so its request is the last one before it.
std::string request_of(agent::Turn& turn) {
  std::string request;
  turn.journal.messages.walk_back(turn.log->task().leaf, [&](journal::StoredMessage& stored) {
    const bool is_earlier = stored.message.created_at < turn.log->turn().started_at;
    if (is_earlier && !request.empty()) {
      return false;
    }
    if (const std::string text = text_of(stored.message);
        stored.message.role == Role::user && !text.empty()) {
      request.insert(0, text + "\n");
    }
    return true;
  });
  return request;
}

std::string briefing(agent::Turn& turn, const event::TurnCompleted& answer) {
  const auto& reply = turn.state().final_reply;
  const std::string text =
      answer.output ? dump(answer.output->value) : reply.value_or(journal::FinalReply()).text;
  return fmt::format("<rubric>\n{}\n</rubric>\n\n<request>\n{}</request>\n\n<answer>\n{}\n</answer>",
                     turn.options().outcome.value().rubric.value(),
                     agent::with_middle_cut(request_of(turn), max_quoted_bytes, "[...]"),
                     agent::with_middle_cut(text, max_quoted_bytes, "[...]"));
}

Error cause_of(const ToolError& failure, const agent::Turn& turn) {
  const journal::Budget& budget = turn.options().budget;
  if (turn.state().steps >= agent::step_limit(budget, turn.settings.max_steps) - 1) {
    return agent::out_of_steps(budget, turn.settings.max_steps);
  }
  return agent::spending_error(turn.state(), budget)
      .value_or(Error{ErrorCode::llm_provider_error,
                      "The grader gave no verdict: " + failure.message,
                      {{"reason", "grader"}}});
}

}  // namespace

Async<Result<Verdict>> grade(agent::Turn& turn, const event::TurnCompleted& answer) {
  agent::SubAgent grader(turn, fmt::format("grader-{}", turn.state().revisions + 1), turn.span);
  const ToolOutput output =
      co_await grader.delegate({.name = "grader",
                                .system_prompt = std::string(embedded_file("prompts/grader.md")),
                                .task = briefing(turn, answer),
                                .tools = {"read_file", "grep", "find"},
                                .output_schema = parse_stored_json(verdict_schema).as_object()},
                               turn.stop.token());
  if (output.error) {
    co_return std::unexpected(cause_of(*output.error, turn));
  }
  const json::object verdict = parse_stored_json(output.text).as_object();
  co_return Verdict{string_at(verdict, "result") == "satisfied" ? HookDecision::allow : HookDecision::block,
                    std::string(string_at(verdict, "explanation"))};
}

}  // namespace engine::outcomes
