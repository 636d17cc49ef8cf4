#include <fmt/format.h>

#include "agent/budget.hpp"
#include "agent/context/compaction.hpp"
#include "agent/deferred_tools.hpp"
#include "agent/loop.hpp"
#include "agent/steps.hpp"
#include "agent/structured_output.hpp"
#include "agent/task_workspace.hpp"
#include "base/embedded.hpp"
#include "base/off_loop.hpp"
#include "base/text.hpp"
#include "permissions/policy.hpp"
#include "tools/client_tool.hpp"

namespace engine::agent {
namespace {

/// Only an agent that can run commands is told how they run.
std::string describe_places(const Turn& turn) {
  const AgentSettings& settings = turn.settings;
  const auto& [roots, cwd] = turn.workspace();
  const bool starts_at_top = cwd == roots.front();
  std::string other_roots;
  for (std::size_t index = 1; index < roots.size(); ++index) {
    other_roots += ", in " + roots[index].string();
  }
  if (turn.find_tool("bash") == nullptr) {
    return fmt::format("The person's files are in {}{}.{}", roots.front().string(), other_roots,
                       starts_at_top ? "" : fmt::format(" Relative paths start in {}.", cwd.string()));
  }
  const bool is_online = settings.sandbox_has_namespaces;
  return fmt::format(fmt::runtime(trim(embedded_file("prompts/commands.md"))), fmt::arg("cwd", cwd.string()),
                     fmt::arg("first_root", starts_at_top ? "there" : "in " + roots.front().string()),
                     fmt::arg("other_roots", other_roots),
                     fmt::arg("temporary", is_online ? "/tmp" : "$TMPDIR"),
                     fmt::arg("network", trim(embedded_file(is_online ? "prompts/commands-online.md"
                                                                      : "prompts/commands-offline.md"))));
}

/// It names no time, so that it is the same in every turn.
std::string describe_environment(const Turn& turn) {
  return fmt::format(fmt::runtime(embedded_file("prompts/environment.md")),
                     fmt::arg("places", describe_places(turn)));
}

/// A sub-agent has its parent's rules and mode, and its own can only narrow them.
Result<permissions::Requester> requester_of_sub_agent(const Turn& turn) {
  permissions::Requester requester = turn.parent->requester;
  PermissionSettings own = turn.agent.permissions;
  own.allow.clear();
  requester.rules.push_back(TRY(permissions::parse_rules(own, "the agent " + turn.agent.name)));
  requester.is_read_only |= own.mode == PermissionMode::plan;
  requester.is_unattended |= own.mode == PermissionMode::dont_ask;
  return requester;
}

Result<permissions::Requester> requester_of(const Turn& turn) {
  if (turn.parent != nullptr) {
    return requester_of_sub_agent(turn);
  }
  const journal::TurnOptions& options = turn.options();
  permissions::Requester requester = turn.loop.policy().requester_for(turn.task_id());
  requester.workspace = TRY(workspace_of(turn.log->task().workspace, turn.settings.allowed_roots));
  requester.rules.push_back(
      TRY(permissions::parse_rules(turn.agent.permissions, "the agent " + turn.agent.name)));
  requester.rules.push_back(TRY(permissions::parse_rules(options.permissions, "the turn")));
  requester.preapproved = options.preapproved;
  if (const auto mode = turn.agent.permissions.mode) {
    permissions::set_mode(requester, *mode);
  }
  if (const auto mode = options.permissions.mode) {
    // A token's turn may have its mode from an earlier turn, so it does not lift the agent's or the
    // catalog's.
    const bool stays_read_only = options.by_token && requester.is_read_only;
    const bool stays_unattended = options.by_token && requester.is_unattended;
    permissions::set_mode(requester, *mode);
    requester.is_read_only |= stays_read_only;
    requester.is_unattended |= stays_unattended;
  }
  requester.is_unattended |= options.unattended;
  return requester;
}

/// `is_unwanted` compares each tool with so many patterns, which takes long if there are thousands of either.
Async<tools::ToolList> without(tools::ToolList tools, std::size_t patterns, auto is_unwanted) {
  constexpr std::size_t bytes_per_comparison = 8;
  co_await off_loop(tools.size() * (patterns + 1) * bytes_per_comparison,
                    [&] { std::erase_if(tools, is_unwanted); });
  co_return tools;
}

Async<> remove_denied_tools(Turn& turn) {
  const permissions::Rules rules = turn.loop.policy().rules_for(turn.requester);
  std::size_t denials = 0;
  for (const permissions::RuleList& list : rules.lists) {
    denials += static_cast<std::size_t>(
        std::ranges::count(*list, permissions::Effect::deny, &permissions::Rule::effect));
  }
  if (denials == 0) {
    co_return;
  }
  turn.tools = co_await without(turn.tools, denials, [&](const auto& tool) {
    const auto& wrapped = tool->traits().wraps;
    return permissions::denial_of_tool(tool->definition().name, rules) ||
           (wrapped && permissions::denial_of_tool(wrapped->name, rules));
  });
}

bool is_turned_off(const tools::Tool& tool, const MemoryAccess& memory) {
  const auto& wrapped = tool.traits().wraps;
  const tools::ToolTraits& traits = wrapped && wrapped->tool ? wrapped->tool->traits() : tool.traits();
  return (traits.needs_recall && !memory.recall) || (traits.needs_storing && !memory.store);
}

Async<tools::ToolList> tools_of(const Turn& turn, const tools::ToolRegistry& registry) {
  const bool is_sub_agent = turn.parent != nullptr;
  tools::ToolList tools = is_sub_agent ? turn.parent->inheritable_tools : registry.tools();
  co_return co_await without(std::move(tools), turn.agent.tools.size(), [&](const auto& tool) {
    return !tool->missing_setup().empty() || !turn.agent.may_use(tool->definition().name) ||
           (is_sub_agent && !tool->traits().is_inheritable) || is_turned_off(*tool, turn.memory);
  });
}

/// The client offered them for this turn, so the agent's list does not filter them, and they replace tools of
/// the same name. The replacement of a tool that asks on every call asks too.
void add_client_tools(Turn& turn) {
  for (const json::value& offered : turn.options().client_tools) {
    const json::object& tool = offered.as_object();
    ToolDefinition definition{std::string(string_at(tool, "name")),
                              std::string(string_at(tool, "description")), object_at(tool, "input_schema")};
    const auto replaced = turn.find_tool(definition.name);
    const bool asks =
        flag_at(tool, "requires_permission") || (replaced && replaced->traits().requires_permission);
    std::erase(turn.tools, replaced);
    turn.tools.push_back(tools::make_client_tool(std::move(definition), asks));
  }
}

}  // namespace

Async<Result<>> set_up(Turn& turn, const catalog::Catalog& catalog, const tools::ToolRegistry& registry) {
  turn.agent = CO_TRY(catalog.agent_for(turn.log->task().agent));
  if (!turn.options().model.empty()) {
    turn.agent.model = turn.options().model;
  }
  turn.requester = CO_TRY(requester_of(turn));
  if (turn.parent != nullptr) {
    turn.memory = CO_TRY(choose_memory(turn.parent->memory, turn.agent.memory));
  }
  turn.inheritable_tools = co_await tools_of(turn, registry);
  turn.tools.insert(turn.tools.begin(), turn.inheritable_tools.begin(), turn.inheritable_tools.end());
  add_client_tools(turn);
  co_await remove_denied_tools(turn);
  defer_tools(turn);
  turn.system_prompt = trim(turn.agent.system_prompt);
  if (!turn.tools.empty()) {
    turn.system_prompt += "\n\n" + describe_environment(turn);
  }
  if (turn.requester.is_read_only && !turn.tools.empty()) {
    turn.system_prompt += embedded_file("prompts/plan-mode.md");
  }
  offer_history_tool(turn);
  if (const auto& schema = turn.options().output_schema;
      schema && !turn.models.supports_native_output(turn.agent.model, *schema)) {
    turn.tools.push_back(make_output_tool(*schema));
  }
  if (const auto left = time_left(turn.options().budget, turn.log->turn().started_at, turn.now())) {
    turn.stop.stop_after(*left);
  }
  co_return Result<>();
}

}  // namespace engine::agent
