#pragma once

#include <string>
#include <vector>

#include "base/fields.hpp"
#include "types/effort.hpp"
#include "types/memory_access.hpp"
#include "types/permission_settings.hpp"

namespace engine::catalog {

struct AgentDefinition {
  std::string name;
  std::string description;
  /// Empty for the main model.
  std::string model;
  /// For turns that ask for none. Empty leaves it to the model.
  std::optional<Effort> effort;
  /// Names, and patterns such as "github.*".
  std::vector<std::string> tools;
  std::string system_prompt;
  /// The name of a file, such as AGENTS.md, that joins the prompt from each allowed root that has one.
  std::string workspace_instructions;
  PermissionSettings permissions;
  MemoryChoice memory;

  [[nodiscard]] bool may_use(std::string_view tool) const;
};

/// Reads what `agent.json` and a definition in a request have in common: all but the name and the prompt.
AgentDefinition read_agent(Fields& fields);

}  // namespace engine::catalog
