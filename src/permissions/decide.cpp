#include "permissions/decide.hpp"

#include <ranges>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "permissions/matching.hpp"

namespace engine::permissions {
namespace {

template <class Test>
const Rule* find_rule(const Rules& rules, Effect effect, const Test& applies) {
  for (const RuleList& list : rules.lists) {
    for (const Rule& rule : *list) {
      if (rule.effect == effect && applies(rule)) {
        return &rule;
      }
    }
  }
  return nullptr;
}

std::string label_of(const Rule& rule) {
  return fmt::format("{} ({})", rule.text, rule.origin);
}

Decision decided_by(const Rule& rule) {
  const std::string_view verb = rule.effect == Effect::deny ? "denies it" : "asks about it each time";
  return {rule.effect, DecidedBy::rule,
          rule.effect == Effect::allow ? "" : fmt::format("the rule {} {}", rule.text, verb), label_of(rule)};
}

Decision unless_unattended(Decision decision, const Rules& rules) {
  if (decision.effect != Effect::ask || !rules.is_unattended) {
    return decision;
  }
  return {Effect::deny, DecidedBy::unattended, "this call needs permission, and nobody is there to give it",
          std::move(decision.rule)};
}

std::optional<Decision> restriction_on(const Call& call, Effect effect, const Rules& rules) {
  const Rule* possible = nullptr;
  const auto applies = [&](const Rule& rule) {
    const Match match = restricts(rule, call, rules.places);
    possible = possible == nullptr && match == Match::possibly ? &rule : possible;
    return match == Match::yes;
  };
  if (const Rule* rule = find_rule(rules, effect, applies)) {
    return decided_by(*rule);
  }
  if (possible == nullptr) {
    return std::nullopt;
  }
  Decision decision = decided_by(*possible);
  decision.reason = fmt::format(
      "the rule {} cannot be ruled out, since {}{}", possible->text,
      call.targets.command->hidden_commands.value_or("part of the command is only known once it runs"),
      effect == Effect::deny ? ". If the command is another one, spell it out" : "");
  return decision;
}

const net::Url* destination_of(const Action& action) {
  if (const auto* reach = std::get_if<action::ReachHost>(&action)) {
    return &reach->url;
  }
  const auto* fetch = std::get_if<action::FetchPage>(&action);
  return fetch != nullptr ? &fetch->url : nullptr;
}

std::optional<Decision> decide_by_destination(const Action& action, const net::Url& url, const Rules& rules) {
  if (const auto address = net::IpAddress::parse(url.host)) {
    if (const auto allowed = rules.addresses.check(url.host, url.port, *address); !allowed) {
      return Decision{Effect::deny, DecidedBy::address_policy, allowed.error().message};
    }
  }
  const auto* fetch = std::get_if<action::FetchPage>(&action);
  const auto names_it = [&](const Rule& rule) {
    return names_host(rule, url, fetch != nullptr ? "web_fetch" : "");
  };
  for (const Effect effect : {Effect::deny, Effect::ask, Effect::allow}) {
    if (const Rule* rule = find_rule(rules, effect, names_it)) {
      return decided_by(*rule);
    }
  }
  if (rules.addresses.allowed_hosts.contains(url.host, url.port)) {
    return Decision{Effect::allow, DecidedBy::allowlist};
  }
  if (fetch != nullptr &&
      (fetch->is_vouched_for || (fetch->redirector && fetch->redirector->site() == url.site()))) {
    return Decision{Effect::allow, DecidedBy::vouched};
  }
  return std::nullopt;
}

bool may_run_on_host(const fs::path& path, PathAccess access) {
  return access == PathAccess::write && is_run_by_host(path);
}

const Rule* rule_allowing(const fs::path& path, PathAccess access, const Rules& rules) {
  return find_rule(rules, Effect::allow, [&](const Rule& rule) {
    // `Edit(**)` was not written with git's hooks in mind, so it takes a rule that singles them out.
    return names_path(rule, path, access, rules.places) &&
           (!may_run_on_host(path, access) ||
            why_pattern_restricted("/_/" + std::get<PathPattern>(rule.specifier).text, access));
  });
}

const Rule* rule_allowing(const Risk& risk, const CommandVerdict& command, const Rules& rules) {
  const Rule* found = find_rule(rules, Effect::allow, [&](const Rule& rule) {
    const auto* pattern = std::get_if<CommandPattern>(&rule.specifier);
    return pattern != nullptr &&
           (pattern->is_exactly(command.line) ||
            (risk.invocation && pattern->covers(command.invocations[*risk.invocation])));
  });
  return found != nullptr || risk.path.empty() ? found : rule_allowing(risk.path, risk.access, rules);
}

/// Each risk needs a rule for the very command that causes it. The first one without is what is asked about.
Decision decide_by_risks(const CommandVerdict& command, const Rules& rules) {
  std::set<std::string> labels;
  for (const Risk& risk : command.risks) {
    const Rule* rule = rule_allowing(risk, command, rules);
    if (rule == nullptr) {
      return {.reason = labels.empty() ? "" : risk.reason};
    }
    labels.insert(label_of(*rule));
  }
  return {Effect::allow, DecidedBy::rule, "", fmt::to_string(fmt::join(labels, ", "))};
}

Decision decide_by_tool(const Action& action, const Call& call, const Rules& rules) {
  // A rule for the tool that a wrapper runs does not answer the wrapper's own need for permission.
  const bool target_counts = !std::holds_alternative<action::CallTool>(action);
  const Rule* rule = find_rule(rules, Effect::allow, [&](const Rule& each) {
    return names_whole_tool(each, call.tool) || (target_counts && names_whole_tool(each, call.target));
  });
  if (rule != nullptr) {
    return decided_by(*rule);
  }
  return rules.hook == HookDecision::allow ? Decision{Effect::allow, DecidedBy::hook} : Decision();
}

Decision decide_by_path(const action::AccessPath& use, const Call& call, const Rules& rules) {
  const PathAccess access = use.content_digest.empty() ? PathAccess::read : PathAccess::write;
  if (const Rule* rule = rule_allowing(use.path, access, rules)) {
    return decided_by(*rule);
  }
  if (may_run_on_host(use.path, access)) {
    return {};
  }
  if (access == PathAccess::write && rules.accepts_edits) {
    return {Effect::allow, DecidedBy::mode};
  }
  return decide_by_tool(use, call, rules);
}

/// Allows, or leaves the question open.
Decision decide_by_allow_rules(const Action& action, const Call& call, const Rules& rules) {
  if (const auto* use = std::get_if<action::AccessPath>(&action)) {
    return decide_by_path(*use, call, rules);
  }
  const auto* run = std::get_if<action::RunCommand>(&action);
  if (std::holds_alternative<action::ReachHost>(action) || (run != nullptr && run->changes_git_setup)) {
    return {};
  }
  Decision decision = decide_by_tool(action, call, rules);
  if (decision.effect == Effect::ask && run != nullptr && call.targets.command) {
    return decide_by_risks(*call.targets.command, rules);
  }
  return decision;
}

}  // namespace

Decision decide(const Call& call, const std::optional<Action>& action, const Rules& rules) {
  if (auto denial = restriction_on(call, Effect::deny, rules)) {
    return *denial;
  }
  if (rules.is_read_only && call.targets.changes_things) {
    return {Effect::deny, DecidedBy::mode,
            "the mode is plan, and this call may change something. Only read, and say what you would do"};
  }
  if (auto question = restriction_on(call, Effect::ask, rules)) {
    return unless_unattended(*question, rules);
  }
  if (rules.hook == HookDecision::ask) {
    return unless_unattended({Effect::ask, DecidedBy::hook}, rules);
  }
  return action ? decide(*action, rules, &call) : Decision{Effect::allow};
}

Decision decide(const Action& action, const Rules& rules, const Call* call) {
  if (const net::Url* url = destination_of(action)) {
    if (auto decision = decide_by_destination(action, *url, rules)) {
      return unless_unattended(*decision, rules);
    }
  }
  Decision decision;
  // Otherwise an instruction in a file or a web page could make itself last.
  if (!std::holds_alternative<action::StoreRule>(action)) {
    if (rules.is_preapproved) {
      return {Effect::allow, DecidedBy::preapproved};
    }
    decision = call != nullptr ? decide_by_allow_rules(action, *call, rules) : Decision();
  }
  if (decision.effect == Effect::allow || !rules.remembered) {
    return unless_unattended(decision, rules);
  }
  if (*rules.remembered) {
    return {Effect::allow, DecidedBy::remembered};
  }
  return {Effect::deny, DecidedBy::remembered, "the user has refused it since their last message"};
}

std::optional<Decision> denial_of_tool(std::string_view tool, const Rules& rules) {
  std::optional<ToolNames> names;
  const Rule* rule = find_rule(rules, Effect::deny, [&](const Rule& each) {
    return std::holds_alternative<EveryCall>(each.specifier) &&
           (names ? *names : names.emplace(tool)).has_one_named_by(each);
  });
  return rule != nullptr ? std::optional(decided_by(*rule)) : std::nullopt;
}

}  // namespace engine::permissions
