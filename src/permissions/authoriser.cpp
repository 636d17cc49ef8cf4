#include "permissions/authoriser.hpp"

#include "permissions/policy.hpp"
#include "permissions/questions.hpp"

namespace engine::permissions {
namespace {

Decision decision_by(const Answer& answer) {
  switch (answer.source) {
    case Answer::Source::person:
      if (answer.grants_permission()) {
        return {Effect::allow, DecidedBy::person};
      }
      return {
          Effect::deny, DecidedBy::person,
          "the user refused this call" + (answer.feedback.empty() ? "" : " and said: " + answer.feedback)};
    case Answer::Source::expired:
      return {Effect::deny, DecidedBy::expired, "nobody answered the request for permission in time"};
    case Answer::Source::unattended:
      return {Effect::deny, DecidedBy::unattended,
              "this call needs permission, and nobody is there to give it"};
    case Answer::Source::withdrawn:
      return {Effect::deny, DecidedBy::withdrawn};
  }
  std::unreachable();
}

bool needed_no_permission(const Decision& decision) {
  return decision.source == DecidedBy::allowlist || decision.source == DecidedBy::vouched;
}

}  // namespace

Async<std::optional<ToolOutput>> Authoriser::authorise(Action action, std::stop_token stop) {
  Decision decision;
  // A task shows one request at a time, and the answer to an earlier one may settle this too.
  const auto is_settled = [&] {
    decision = policy_.decide(requester_, action);
    return decision.effect != Effect::ask;
  };
  const Answer answer = co_await approver_.ask(question_for(action), stop, is_settled);
  if (decision.effect == Effect::ask) {
    decision = decision_by(answer);
  }
  const bool is_granted = decision.effect == Effect::allow;
  if (!needed_no_permission(decision)) {
    const span::Permission verdict{requester_.tool, is_granted, std::string(name_of(decision.source))};
    policy_.audit_log().record({.context = call_.child(), .work = verdict, .level = log::Level::info});
  }
  if (is_granted) {
    co_return std::nullopt;
  }
  co_return decision.source == DecidedBy::withdrawn
      ? not_run()
      : tool_failure(Reason::permission_denied, decision.refusal);
}

}  // namespace engine::permissions
