#include "catalog/agent_definition.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace engine::catalog {

bool AgentDefinition::may_use(std::string_view tool) const {
  return std::ranges::any_of(tools,
                             [&](const std::string& pattern) { return matches_pattern(pattern, tool); });
}

AgentDefinition read_agent(Fields& fields) {
  AgentDefinition agent{.description = fields.string("description").value_or(""),
                        .model = fields.string("model").value_or(""),
                        .effort = read_effort(fields),
                        .tools = fields.strings("tools").value_or(std::vector<std::string>()),
                        .workspace_instructions = fields.string("workspace_instructions").value_or(""),
                        .permissions = read_permissions(fields),
                        .memory = read_memory_choice(fields)};
  if (agent.workspace_instructions.contains('/') || agent.workspace_instructions.contains('\0')) {
    fields.reject("workspace_instructions",
                  "must be the name of a file, such as AGENTS.md, without a folder");
  }
  return agent;
}

}  // namespace engine::catalog
