#pragma once

// catalog/ exists to read and validate the definitions of agents, tools, skills and models. It lays the
// operator's folder over the stock catalog that is embedded in the program, and runs nothing itself.

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/files.hpp"
#include "catalog/agent_definition.hpp"
#include "catalog/custom_tool.hpp"
#include "catalog/skill.hpp"
#include "types/model_facts.hpp"

namespace engine::catalog {

inline constexpr std::string_view default_agent = "assistant";

/// Shared, so that a running turn keeps the definitions that it began with.
template <class Definition>
using ByName = std::map<std::string, std::shared_ptr<const Definition>, std::less<>>;

/// The definitions that are read from files.
struct Catalog {
  std::map<std::string, AgentDefinition, std::less<>> agents;
  ByName<CustomTool> tools;
  ByName<Skill> skills;
  ModelTable models;
  /// The soul of a new brain, for memory to read.
  json::value core_soul;
  /// The entries of mcp.json, as written. connectors/ knows what is valid in them.
  json::object mcp_servers;
  /// The file may then have been meant to replace, narrow or disable any server.
  bool is_mcp_file_unreadable = false;
  /// From permissions.json. permissions/ reads the rules.
  PermissionSettings permissions;
  /// The member `hooks` of hooks.json, as written, and the folder of that file. hooks/ reads them.
  json::object hooks;
  fs::path folder;
  /// These describe skipped files, and definitions that are valid but probably mistakes.
  std::vector<std::string> warnings;

  /// The agent that a request's `agent` member names or defines.
  [[nodiscard]] Result<AgentDefinition> agent_for(const json::value& given) const;
};

/// The names of its `agents`, `tools` and `skills`, and its `warnings`.
json::object summary_of(const Catalog& catalog);

/// The stock catalog with `folder` laid over it, or an error that names the file and the field. Files in
/// `allowed_roots` are not read.
Result<Catalog> load_catalog(const std::optional<fs::path>& folder,
                             const std::vector<fs::path>& allowed_roots, bool reads_hooks = true);

}  // namespace engine::catalog
