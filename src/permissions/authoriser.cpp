#include "permissions/authoriser.hpp"

#include "base/off_loop.hpp"
#include "permissions/policy.hpp"
#include "permissions/questions.hpp"
#include "permissions/shell/command_policy.hpp"
#include "security/unicode.hpp"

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

Decision denial_by(const Verdict& hooks) {
  return {Effect::deny, DecidedBy::hook,
          "a hook blocked this call" + (hooks.reason.empty() ? "" : ": " + hooks.reason)};
}

bool needed_no_permission(const Decision& decision) {
  return decision.source == DecidedBy::nobody || decision.source == DecidedBy::allowlist ||
         decision.source == DecidedBy::vouched;
}

/// A denial that no answer can lift.
bool is_forbidden(const Decision& decision) {
  return decision.effect == Effect::deny && decision.source != DecidedBy::unattended &&
         decision.source != DecidedBy::remembered;
}

/// Gives the question the decision's reason. What a rule or a hook asks about is asked every time, so no
/// answer to it is remembered.
Question as_decided(Question question, const Decision& decision) {
  if (decision.effect != Effect::ask || decision.reason.empty()) {
    return question;
  }
  const std::string reason = security::escape_invisible(decision.reason);
  if (decision.source == DecidedBy::nobody) {
    question.reason = reason;
    return question;
  }
  question.reason = question.reason.empty() ? reason : reason + "; and " + question.reason;
  question.suggested_rule.clear();
  question.operation.clear();
  question.implied_operation.clear();
  return question;
}

/// What applying the rules to the call costs, in the units of `off_loop`.
std::size_t work_for(const Rules& rules, const Call& call) {
  constexpr std::size_t bytes_per_invocation = 16;
  std::size_t count = 0;
  for (const RuleList& list : rules.lists) {
    count += list->size();
  }
  const auto& command = call.targets.command;
  return count *
         (bounded_size(call.input) + (command ? command->invocations.size() * bytes_per_invocation : 0));
}

/// Compares what can change while a call waits.
bool are_same_rules(const Rules& first, const Rules& second) {
  const auto is_same_rule = [](const Rule& one, const Rule& other) {
    return one.effect == other.effect && one.text == other.text && one.origin == other.origin;
  };
  const auto is_same_list = [&](const RuleList& one, const RuleList& other) {
    return one == other || std::ranges::equal(*one, *other, is_same_rule);
  };
  return first.remembered == second.remembered && std::ranges::equal(first.lists, second.lists, is_same_list);
}

}  // namespace

Async<Authorisation> Authoriser::authorise_call(std::optional<Action> action, Verdict hooks, bool is_approved,
                                                std::stop_token stop) {
  if (hooks.objects()) {
    co_return conclude(denial_by(hooks));
  }
  hooks_said_ = hooks.decision;
  is_approved_ = is_approved;
  const auto rules_now = [&] {
    Rules rules = policy_.rules_for(requester_, call_.tool, action ? &*action : nullptr);
    rules.hook = hooks_said_;
    return rules;
  };
  const Rules first_rules = rules_now();
  const std::size_t work = work_for(first_rules, call_);
  const Decision first = co_await off_loop(work, [&] { return decide(call_, action, first_rules); });
  const auto decide_now = [&] {
    // A decision that took a worker stands for as long as its rules do.
    const Rules rules = rules_now();
    Decision decision = work >= large_input_bytes && are_same_rules(rules, first_rules)
                            ? first
                            : decide(call_, action, rules);
    if (decision.effect == Effect::ask && decision.source == DecidedBy::hook) {
      decision.reason = hooks.reason.empty() ? "a hook asks about it" : hooks.reason;
    }
    return decision;
  };
  // A rule may have been added while the worker ran.
  const Decision current = work >= large_input_bytes ? decide_now() : first;
  if (is_approved) {
    co_return is_forbidden(current) ? conclude(current) : Authorisation();
  }
  if (!action && current.effect == Effect::allow) {
    co_return Authorisation();
  }
  Question question = co_await off_loop(bounded_size(call_.input),
                                        [&] { return action ? question_for(*action) : question_for(call_); });
  question.is_editable = true;
  co_return co_await settle(decide_now, std::move(question), /*asks_hook=*/true, stop);
}

Async<std::optional<ToolOutput>> Authoriser::authorise(Action action, std::stop_token stop) {
  hook_.on_action(action);
  const auto* fetch = std::get_if<action::FetchPage>(&action);
  const auto decide_now = [&] {
    Rules rules = policy_.rules_for(requester_, call_.tool, &action);
    rules.hook = hooks_said_;
    return decide(action, rules, &call_);
  };
  // The address that the call names has been approved along with it.
  if (fetch != nullptr && !fetch->redirector && is_approved_ && !is_forbidden(decide_now())) {
    co_return std::nullopt;
  }
  // A hook judges a call by its input, which says nothing of a host that a command goes on to reach.
  const bool asks_hook = fetch != nullptr && !fetch->redirector;
  const Authorisation given = co_await settle(decide_now, question_for(action), asks_hook, stop);
  co_return given.edit
      ? tool_failure(Reason::permission_denied, "a hook changed this call after it had begun")
      : given.refusal;
}

Async<Authorisation> Authoriser::settle(Decide decide, Question question, bool asks_hook,
                                        std::stop_token stop) {
  Decision decision = decide();
  question = as_decided(std::move(question), decision);
  if (asks_hook && (decision.effect == Effect::ask || decision.source == DecidedBy::unattended)) {
    const Verdict verdict = co_await hook_.answer(question);
    if (verdict.objects()) {
      co_return conclude(denial_by(verdict));
    }
    // An ask rule wants a person to see the call.
    if (verdict.decision == HookDecision::allow && decision.rule.empty()) {
      is_approved_ = true;
      decision = decide();
      co_return is_forbidden(decision) ? conclude(decision)
                                       : conclude({Effect::allow, DecidedBy::hook}, verdict.input);
    }
  }
  if (question.is_editable && decision.effect == Effect::ask) {
    question.diff = co_await hook_.diff();
  }
  bool is_settled = false;
  // A task shows one request at a time, and the answer to an earlier one may settle this too.
  const Answer answer = co_await approver_.ask(std::move(question), stop, [&] {
    decision = decide();
    return is_settled = decision.effect != Effect::ask;
  });
  if (is_settled) {
    co_return conclude(decision);
  }
  // A deny rule may have been added while the request waited.
  if (decision = decide(); answer.grants_permission() && !answer.input && is_forbidden(decision)) {
    co_return conclude(decision);
  }
  is_approved_ = is_approved_ || answer.grants_permission();
  co_return conclude(decision_by(answer), answer.input);
}

Authorisation Authoriser::conclude(const Decision& decision, std::optional<json::object> edit) {
  const bool is_granted = decision.effect == Effect::allow;
  if (!needed_no_permission(decision)) {
    span::Permission verdict{std::string(call_.tool), is_granted, std::string(name_of(decision.source))};
    if (!decision.rule.empty()) {
      verdict.rule = decision.rule;
    }
    policy_.audit_log().record({.context = span_.child(), .work = verdict, .level = log::Level::info});
  }
  if (!is_granted) {
    return {decision.source == DecidedBy::withdrawn
                ? not_run()
                : tool_failure(Reason::permission_denied, decision.reason)};
  }
  return {.edit = edit == call_.input ? std::nullopt : std::move(edit),
          .is_by_hook = decision.source == DecidedBy::hook};
}

ReadFilter Authoriser::filter_below(const fs::path& folder) {
  return ReadFilter(policy_.rules_for(requester_), folder);
}

}  // namespace engine::permissions
