#include "types/event.hpp"

namespace engine {

event::Failure event::failure_of(const Error& error) {
  Failure failure{.error = error.code, .message = error.message};
  if (!error.details.empty()) {
    failure.details = error.details;
  }
  return failure;
}

event::RequestRaised event::raised(const PendingRequest& request) {
  const Question& question = request.question;
  const bool is_payload = request.is_payload || question.kind == QuestionKind::client_tool;
  RequestRaised event{{request.id, request.parent_call_id},
                      question.kind,
                      question.text,
                      question.reason,
                      {question.options.begin(), question.options.end()},
                      request.tool,
                      request.call_id,
                      {request.input, is_payload ? Mask::payload : Mask::approval},
                      to_iso(request.created_at),
                      to_iso(request.expires_at)};
  if (!question.suggested_rule.empty()) {
    event.suggested_rule = question.suggested_rule;
  }
  if (!question.diff.empty()) {
    event.diff = question.diff;
  }
  event.editable = question.is_editable;
  return event;
}

const event::Delta* delta_in(const Event& any) {
  const event::Delta* text = std::get_if<event::TextDelta>(&any);
  return text != nullptr ? text : std::get_if<event::ThinkingDelta>(&any);
}

event::Delta* delta_in(Event& any) {
  return const_cast<event::Delta*>(delta_in(std::as_const(any)));
}

}  // namespace engine
