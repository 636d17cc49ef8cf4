#include <fmt/format.h>

#include "agent/budget.hpp"
#include "agent/context/compaction.hpp"
#include "agent/steps.hpp"
#include "agent/structured_output.hpp"
#include "agent/tool_search.hpp"
#include "base/embedded.hpp"
#include "base/text.hpp"
#include "tools/client_tool.hpp"

namespace engine::agent {
namespace {

/// Only an agent that can run commands is told how they run.
std::string describe_places(const Turn& turn) {
  const AgentSettings& settings = turn.settings;
  const std::vector<fs::path>& roots = settings.allowed_roots;
  std::string other_roots;
  for (std::size_t index = 1; index < roots.size(); ++index) {
    other_roots += ", in " + roots[index].string();
  }
  if (turn.find_tool("bash") == nullptr) {
    return fmt::format("The person's files are in {}{}.", roots.front().string(), other_roots);
  }
  const bool is_online = settings.sandbox_has_namespaces;
  return fmt::format(fmt::runtime(trim(embedded_file("prompts/commands.md"))),
                     fmt::arg("first_root", roots.front().string()), fmt::arg("other_roots", other_roots),
                     fmt::arg("temporary", is_online ? "/tmp" : "$TMPDIR"),
                     fmt::arg("network", trim(embedded_file(is_online ? "prompts/commands-online.md"
                                                                      : "prompts/commands-offline.md"))));
}

/// It names no time, so that it is the same in every turn.
std::string describe_environment(const Turn& turn) {
  return fmt::format(fmt::runtime(embedded_file("prompts/environment.md")),
                     fmt::arg("places", describe_places(turn)));
}

tools::ToolList tools_of(const Turn& turn, const tools::ToolRegistry& registry) {
  const bool is_sub_agent = turn.parent != nullptr;
  tools::ToolList tools = is_sub_agent ? turn.parent->inheritable_tools : registry.tools();
  std::erase_if(tools, [&](const auto& tool) {
    return !turn.agent.may_use(tool->definition().name) || (is_sub_agent && !tool->traits().is_inheritable);
  });
  return tools;
}

/// The client offered them for this turn, so the agent's list does not filter them, and they replace tools of
/// the same name.
void add_client_tools(Turn& turn) {
  for (const json::value& offered : turn.options().client_tools) {
    const json::object& tool = offered.as_object();
    ToolDefinition definition{std::string(string_at(tool, "name")),
                              std::string(string_at(tool, "description")), object_at(tool, "input_schema")};
    std::erase_if(turn.tools, [&](const auto& other) { return other->definition().name == definition.name; });
    turn.tools.push_back(tools::make_client_tool(std::move(definition), /*requires_permission=*/false));
  }
}

}  // namespace

Result<> set_up(Turn& turn, const catalog::Catalog& catalog, const tools::ToolRegistry& registry) {
  turn.agent = TRY(catalog.agent_for(turn.log->task().agent));
  if (!turn.options().model.empty()) {
    turn.agent.model = turn.options().model;
  }
  turn.inheritable_tools = tools_of(turn, registry);
  turn.tools.insert(turn.tools.begin(), turn.inheritable_tools.begin(), turn.inheritable_tools.end());
  add_client_tools(turn);
  turn.deferred_tools = defer_surplus_tools(turn.tools);
  turn.system_prompt = trim(turn.agent.system_prompt);
  if (!turn.tools.empty()) {
    turn.system_prompt += "\n\n" + describe_environment(turn);
  }
  offer_history_tool(turn);
  if (const auto& schema = turn.options().output_schema;
      schema && !turn.models.supports_native_output(turn.agent.model, *schema)) {
    turn.tools.push_back(make_output_tool(*schema));
  }
  if (const auto left = time_left(turn.options().budget, turn.log->turn().started_at, turn.now())) {
    turn.stop.stop_after(*left);
  }
  return {};
}

}  // namespace engine::agent
