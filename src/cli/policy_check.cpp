#include <fmt/format.h>

#include "app/boot_failure.hpp"
#include "app/policy_settings.hpp"
#include "builtins/tool_path.hpp"
#include "cli/brain_reader.hpp"
#include "cli/commands.hpp"
#include "permissions/questions.hpp"
#include "security/unicode.hpp"

namespace engine::cli {
namespace {

using namespace permissions;
using app::value_or_throw;

RuleList stored_rules(const fs::path& brain, const std::string& task_id) {
  std::error_code absent;
  const auto database = fs::exists(brain, absent) ? open_any_for_reading(brain) : nullptr;
  const auto task = database ? journal::TaskStore(*database).key_of(task_id) : std::nullopt;
  if (!task && !task_id.empty()) {
    value_or_throw(Result<>(journal::no_such_task(task_id)));
  }
  auto rules = std::make_shared<std::vector<Rule>>();
  if (database && RuleStore(*database).exists()) {
    RuleStore store(*database);
    *rules = *store.rules_of(std::nullopt);
    if (task) {
      std::ranges::copy(*store.rules_of(task), std::back_inserter(*rules));
    }
  }
  return rules;
}

std::string describe(const Decision& decision, const std::optional<Action>& action) {
  std::string text(name_of(decision.effect));
  if (decision.effect == Effect::ask && decision.reason.empty()) {
    text += ": " + question_for(action.value()).reason;
  } else if (!decision.reason.empty()) {
    text += ": " + decision.reason;
  } else if (decision.source == DecidedBy::allowlist || decision.source == DecidedBy::mode) {
    text += decision.source == DecidedBy::mode ? ": the mode is acceptEdits" : ": it is on NETWORK_ALLOWLIST";
  }
  return security::escape_invisible(decision.rule.empty() ? text : text + "\nrule: " + decision.rule);
}

std::string judge(std::string_view tool, const Targets& targets, const std::optional<Action>& action,
                  const Rules& rules) {
  const json::object no_input;
  return describe(decide({tool, tool, no_input, targets}, action, rules), action);
}

std::string judge_command(const std::string& text, const Rules& rules) {
  const auto& roots = rules.places.roots;
  const auto command =
      std::make_shared<CommandVerdict>(check_command(text, {roots.front(), roots, sandbox::Sandbox::home()}));
  std::optional<Action> action;
  if (command->risk) {
    action = action::RunCommand{text, command->risk};
  }
  return judge("bash", {.command = command, .changes_things = command->may_destroy}, action, rules);
}

std::string judge_path(const std::string& text, PathAccess access, const Rules& rules) {
  const auto path = builtins::check_path(text, access, Workspace::of(rules.places.roots));
  if (!path) {
    return "deny: " + path.error().error.value().message;
  }
  const bool is_write = access == PathAccess::write;
  Targets targets{.changes_things = is_write};
  (is_write ? targets.writes : targets.reads) = {path->resolved, path->named};
  std::optional<Action> action;
  if (path->restriction) {
    action = action::AccessPath{
        .path = path->resolved, .restriction = *path->restriction, .content_digest = is_write ? "any" : ""};
  }
  return judge(is_write ? "write_file" : "read_file", targets, action, rules);
}

std::string judge_host(const std::string& text, const Rules& rules) {
  const auto url = net::Url::parse_web(text.contains("://") ? text : "https://" + text);
  if (!url) {
    throw app::BootFailure("that is not a host such as example.com or example.com:8443");
  }
  const Action action = action::ReachHost{*url};
  return describe(decide(action, rules), action);
}

/// A connector's tool and one with `requires_permission` ask unless a rule allows them.
std::string judge_tool(const std::string& name, const catalog::Catalog& catalog, const Rules& rules) {
  const auto custom = catalog.tools.find(name);
  std::optional<Action> action;
  if (custom != catalog.tools.end() && custom->second->requires_permission) {
    action = action::CallTool{name};
  } else if (custom == catalog.tools.end() && name.contains('.') &&
             !name.starts_with(catalog::skill_tool_name(""))) {
    action = action::CallConnector();
  }
  return judge(name, {}, action, rules);
}

}  // namespace

std::string policy_verdict(const PolicyQuery& query) {
  const app::Settings settings = value_or_throw(app::load_settings(app::process_environment()));
  const catalog::Catalog catalog =
      value_or_throw(service::load_checked_catalog(app::catalog_source(settings)));
  const auto agent = value_or_throw(
      catalog.agent_for(json::value(query.agent.empty() ? catalog::default_agent : query.agent)));
  const PermissionMode mode =
      agent.permissions.mode.value_or(catalog.permissions.mode.value_or(PermissionMode::standard));
  const net::AddressPolicy addresses{.allowed_hosts = settings.network_allowlist};
  const Rules rules{.addresses = addresses,
                    .places = app::policy_settings(settings).places,
                    .lists = {parse_rules(catalog.permissions, "permissions.json").value(),
                              parse_rules(agent.permissions, "the agent " + agent.name).value(),
                              stored_rules(settings.places.brain, query.task_id)},
                    .accepts_edits = mode == PermissionMode::accept_edits,
                    .is_read_only = mode == PermissionMode::plan,
                    .is_unattended = mode == PermissionMode::dont_ask};
  switch (query.kind) {
    case PolicyQuery::Kind::command:
      return judge_command(query.subject, rules);
    case PolicyQuery::Kind::read:
      return judge_path(query.subject, PathAccess::read, rules);
    case PolicyQuery::Kind::write:
      return judge_path(query.subject, PathAccess::write, rules);
    case PolicyQuery::Kind::host:
      return judge_host(query.subject, rules);
    case PolicyQuery::Kind::tool:
      return judge_tool(query.subject, catalog, rules);
  }
  std::unreachable();
}

}  // namespace engine::cli
