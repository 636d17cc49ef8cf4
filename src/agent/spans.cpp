#include "agent/spans.hpp"

#include "agent/context/compaction.hpp"
#include "tools/call_span.hpp"
#include "types/span_content.hpp"

namespace engine::agent {
namespace {

std::string ending_of(const Turn& turn, const Outcome& outcome) {
  if (std::holds_alternative<Error>(outcome)) {
    return "errored";
  }
  const bool is_cancelled =
      turn.state().cancel_requested || std::holds_alternative<event::TurnCancelled>(outcome);
  return is_cancelled ? "cancelled" : "completed";
}

/// The request, unless a summary has replaced it, and the answer.
std::shared_ptr<SpanContent> content_of(Turn& turn, const Outcome& outcome) {
  const auto content = std::make_shared<SpanContent>();
  content->result_secrets = result_secrets_for_traces(turn);
  const journal::History& history = turn.log->history();
  const auto& request = history.at(current_request(turn).start).message;
  if (request->role == Role::user) {
    content->input.push_back(request);
  }
  const auto* completed = std::get_if<event::TurnCompleted>(&outcome);
  if (const auto* error = std::get_if<Error>(&outcome)) {
    content->error = error->message;
  } else if (completed != nullptr && completed->output) {
    content->output.emplace_back(TextBlock{dump(completed->output->value)});
  } else if (turn.state().final_reply) {
    content->output.emplace_back(TextBlock{turn.state().final_reply->text});
  }
  return content;
}

}  // namespace

Span span_of(Turn& turn, const Outcome* outcome) {
  const journal::StoredTurn& stored = turn.log->turn();
  const Error* error = std::get_if<Error>(outcome);
  const std::string ending = outcome != nullptr ? ending_of(turn, *outcome) : "";
  const std::string code = error != nullptr ? name_of(error->code) : "";
  Span span{turn.span, span::Turn{stored.id, ending, turn.agent.name, code},
            std::chrono::floor<Duration>(turn.now() - stored.started_at)};
  if (turn.parent != nullptr) {
    span.work = span::SubAgent{turn.agent.name, ending, code};
  }
  if (outcome != nullptr && turn.sink.wants_content()) {
    span.content = content_of(turn, *outcome);
  }
  return span;
}

SpanContext span_context_of(const Turn& turn, const ToolCall& call) {
  return turn.span.child(turn.log->turn().id + call.id);
}

Span span_of(Turn& turn, const ToolCall& call, const ToolOutput* output) {
  return tools::span_of_call(span_context_of(turn, call), call, output, turn.sink,
                             result_secrets_for_traces(turn));
}

std::shared_ptr<const security::scan::KnownValues> result_secrets_for_traces(Turn& turn) {
  return turn.sink.wants_content() ? turn.log->result_secrets().distinctive() : nullptr;
}

}  // namespace engine::agent
