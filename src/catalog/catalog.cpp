#include "catalog/catalog.hpp"

#include <array>
#include <set>

#include <fmt/format.h>

#include "base/text.hpp"
#include "catalog/agent_file.hpp"
#include "catalog/builtin_names.hpp"
#include "catalog/catalog_files.hpp"
#include "catalog/mcp_file.hpp"
#include "catalog/model_table.hpp"
#include "catalog/skill_file.hpp"
#include "catalog/spelling.hpp"
#include "security/unicode.hpp"

namespace engine::catalog {
namespace {

/// Remembers which file of a layer defines each name, such as "agent coder", so that none is defined twice.
class DefinedNames {
 public:
  Result<> claim(std::string_view kind, std::string_view name, const fs::path& file) {
    const auto [entry, is_first] = files_.emplace(fmt::format("{} {}", kind, name), file);
    if (is_first) {
      return {};
    }
    return fail(ErrorCode::validation_failed,
                fmt::format("`name` is taken: {} also defines the {}", entry->second, entry->first),
                {{"field", "name"}});
  }

  /// The Markdown files that are part of an agent.json, and so define nothing themselves.
  std::set<std::string> prompt_files;

 private:
  std::map<std::string, std::string> files_;
};

void warn(Catalog& catalog, std::string_view path, const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) {
    catalog.warnings.push_back(security::escape_controls(fmt::format("{}: {}", path, warning)));
  }
}

void warn_of_skipped_file(Catalog& catalog, std::string_view path, const Error& cause) {
  warn(catalog, fmt::format("{} is skipped", path), {cause.message});
}

struct JsonFile {
  const CatalogFiles& files;
  DefinedNames& defined;
  fs::path path;
  const json::value& content;
};

Result<> add_agent(Catalog& catalog, const JsonFile& file) {
  Fields fields(file.content);
  reject_misspellings(fields, file.content,
                      {"name", "description", "model", "effort", "tools", "system_prompt_path",
                       "workspace_instructions", "permissions", "memory"});
  AgentDefinition agent = read_agent(fields);
  agent.name = fields.required_string("name");
  const fs::path prompt_name = fields.string("system_prompt_path").value_or("system-prompt.md");
  const std::string prompt_path = (file.path.parent_path() / prompt_name).lexically_normal();
  const auto found = file.files.paths_matching(prompt_path);
  if (found.empty()) {
    fields.reject("system_prompt_path", fmt::format("leads to {}, which is not in the catalog", prompt_path));
  }
  TRY(fields.check());
  agent.system_prompt = TRY(file.files.read_text(found.front()));
  catalog.agents[agent.name] = agent;
  file.defined.prompt_files.insert(found.front());
  return file.defined.claim("agent", agent.name, file.path);
}

/// An argument such as ./lookup.py names a file beside the tool's own, if there is one.
void locate_files(implementation::Command& command, const JsonFile& file) {
  for (std::string& argument : command.arguments) {
    const auto location = file.files.location_of((file.path.parent_path() / argument).lexically_normal());
    if (argument.starts_with("./") && !argument.contains("..") && location) {
      argument = *location;
      command.read_paths.push_back(location->parent_path());
    }
  }
}

Result<> add_tool(Catalog& catalog, const JsonFile& file) {
  auto tool = TRY(parse_custom_tool(file.content));
  if (const auto* skill = std::get_if<implementation::Skill>(&tool.implementation);
      skill != nullptr && !catalog.skills.contains(skill->name)) {
    Error error = unknown_skill(*skill).error();
    for (const std::string& warning : catalog.warnings) {
      error.message += warning.starts_with(fmt::format("skills/{}/", skill->name)) ? "; " + warning : "";
    }
    return std::unexpected(std::move(error));
  }
  if (auto* command = std::get_if<implementation::Command>(&tool.implementation)) {
    locate_files(*command, file);
  }
  const std::string name = tool.definition.name;
  catalog.tools[name] = std::make_shared<CustomTool>(std::move(tool));
  return file.defined.claim("tool", name, file.path);
}

Result<> add_models(Catalog& catalog, const JsonFile& file) {
  catalog.models.overlay(TRY(parse_model_table(file.content)));
  return {};
}

Result<> add_core_soul(Catalog& catalog, const JsonFile& file) {
  catalog.core_soul = file.content;
  return {};
}

/// A file for the Claude Agent SDK may ask for more than the Engine offers. Going without that is stricter.
void drop_loosening_settings(json::object& permissions, std::vector<std::string>& warnings) {
  if (string_at(permissions, "defaultMode") == "manual") {
    permissions["defaultMode"] = "default";
  }
  if (const std::string mode(string_at(permissions, "defaultMode"));
      mode == "bypassPermissions" || mode == "auto") {
    warnings.push_back(fmt::format("permissions.json: there is no mode {}, so the mode is default", mode));
    permissions.erase("defaultMode");
  }
  if (!array_at(permissions, "additionalDirectories").empty()) {
    warnings.emplace_back("permissions.json: additionalDirectories opens nothing; use ALLOWED_ROOTS");
  }
  for (const char* name : {"additionalDirectories", "disableBypassPermissionsMode", "disableAutoMode"}) {
    permissions.erase(name);
  }
}

/// A settings file may hold both `permissions` and `hooks`, and each is read only under its own name.
Result<json::object> section_of(Catalog& catalog, const JsonFile& file, std::string_view name,
                                std::string_view other) {
  Fields fields(file.content);
  const json::object* section = fields.object(name);
  if (section == nullptr) {
    fields.reject(name, "is required");
    return std::unexpected(fields.error().value());
  }
  if (fields.find(other) != nullptr && file.files.paths_matching(fmt::format("{}.json", other)).empty()) {
    catalog.warnings.push_back(fmt::format("{0}.json: `{1}` is read only from {1}.json", name, other));
  }
  return *section;
}

Result<> add_permissions(Catalog& catalog, const JsonFile& file) {
  json::object permissions = TRY(section_of(catalog, file, "permissions", "hooks"));
  drop_loosening_settings(permissions, catalog.warnings);
  const json::value content = json::object{{"permissions", std::move(permissions)}};
  Fields fields(content);
  catalog.permissions = read_permissions(fields);
  TRY(fields.check());
  return file.defined.claim("file", "permissions.json", file.path);
}

Result<> add_hooks(Catalog& catalog, const JsonFile& file) {
  catalog.hooks = TRY(section_of(catalog, file, "hooks", "permissions"));
  return file.defined.claim("file", "hooks.json", file.path);
}

struct FileKind {
  std::string_view pattern;
  Result<> (*add)(Catalog&, const JsonFile&);
};

constexpr std::array file_kinds{
    FileKind{"agents/*/agent.json", add_agent},    FileKind{"tools/*.json", add_tool},
    FileKind{"models.json", add_models},           FileKind{"core_soul.json", add_core_soul},
    FileKind{"permissions.json", add_permissions}, FileKind{"hooks.json", add_hooks},
};

void add_skills(Catalog& catalog, const CatalogFiles& files, DefinedNames& defined) {
  for (const std::string& path : files.paths_matching("skills/*/SKILL.md")) {
    std::vector<std::string> warnings;
    auto skill = read_skill_folder(files, path, warnings);
    const Result<> claimed =
        skill ? defined.claim("skill", skill->name, path) : std::unexpected(skill.error());
    if (claimed) {
      const std::string name = skill->name;
      catalog.skills[name] = std::make_shared<Skill>(std::move(*skill));
      warn(catalog, path, warnings);
    } else {
      warn_of_skipped_file(catalog, path, claimed.error());
    }
  }
}

Result<> add_markdown_agent(Catalog& catalog, const CatalogFiles& files, DefinedNames& defined,
                            const std::string& path) {
  AgentFile file = parse_agent_file(path, files.read_text(path));
  if (file.agent) {
    TRY(defined.claim("agent", file.name, path));
    catalog.agents[file.name] = std::move(*file.agent);
    warn(catalog, path, file.warnings);
  } else if (catalog.agents.contains(file.name)) {
    // The agent that it was to replace may have more tools.
    return std::unexpected(file.agent.error());
  } else {
    warn_of_skipped_file(catalog, path, file.agent.error());
  }
  return {};
}

/// Collections sort their agents into folders. A folder with an agent.json is that one agent's.
std::vector<std::string> markdown_agents_in(const CatalogFiles& files, const DefinedNames& defined) {
  std::vector<std::string> paths = files.paths_matching("agents/*.md");
  for (const std::string& path : files.paths_matching("agents/*/*.md")) {
    if (files.paths_matching(fs::path(path).replace_filename("agent.json").native()).empty()) {
      paths.push_back(path);
    }
  }
  std::erase_if(paths, [&](const std::string& path) {
    return defined.prompt_files.contains(path) || ascii_lower(path).ends_with("/readme.md");
  });
  return paths;
}

void add_mcp_servers(Catalog& catalog, const CatalogFiles& files) {
  for (const std::string& path : files.paths_matching("mcp.json")) {
    const auto document = files.read_json(path);
    if (!document) {
      catalog.is_mcp_file_unreadable = true;
      catalog.mcp_servers.clear();
      warn_of_skipped_file(catalog, path, document.error());
      return;
    }
    std::vector<std::string> warnings;
    for (const auto& server : servers_in(*document, warnings)) {
      catalog.mcp_servers[server.key()] = server.value();
    }
    warn(catalog, path, warnings);
  }
}

void warn_of_misplaced_files(Catalog& catalog, const CatalogFiles& files) {
  for (const char* pattern : {"settings.json", "permission.json", "hook.json", "hooks/hooks.json",
                              "permissions.y*ml", "hooks.y*ml"}) {
    for (const std::string& path : files.paths_matching(pattern)) {
      catalog.warnings.push_back(fmt::format("{} is not read: use permissions.json and hooks.json", path));
    }
  }
  for (const char* pattern :
       {"agent.json", "SKILL.md", "agents/*.json", "agents/*/agent.y*ml", "agents/*/*/agent.json",
        "tools/*.y*ml", "tools/*/*.json", "skills/SKILL.md", "skills/*/*/SKILL.md"}) {
    for (const std::string& path : files.paths_matching(pattern)) {
      catalog.warnings.push_back(
          fmt::format("{} defines nothing: use agents/NAME.md, agents/NAME/agent.json, tools/NAME.json or "
                      "skills/NAME/SKILL.md",
                      path));
    }
  }
}

/// This is only a warning, since the tool may be stored in the brain. A name with a dot may be a connector's.
void warn_of_unknown_tools(Catalog& catalog) {
  for (const auto& [name, agent] : catalog.agents) {
    for (const std::string& tool : agent.tools) {
      if (tool.find_first_of("*.") == std::string::npos && !is_builtin_tool(tool) &&
          !catalog.tools.contains(tool)) {
        catalog.warnings.push_back(fmt::format(
            "agent {} lists `{}`, which is neither built in nor in tools/{}", name, tool,
            catalog.skills.contains(tool) ? "; the skill is `" + skill_tool_name(tool) + "`" : ""));
      }
    }
  }
}

json::array definition_names(const auto& definitions) {
  json::array names;
  for (const auto& [name, definition] : definitions) {
    names.emplace_back(name);
  }
  return names;
}

Result<> add_layer(Catalog& catalog, const CatalogFiles& files) {
  DefinedNames defined;
  warn_of_misplaced_files(catalog, files);
  add_skills(catalog, files, defined);
  add_mcp_servers(catalog, files);
  for (const FileKind& kind : file_kinds) {
    for (const std::string& path : files.paths_matching(kind.pattern)) {
      const auto content = files.read_json(path);
      if (!content) {
        return error_in_file(path, content.error());
      }
      if (const auto added = kind.add(catalog, {files, defined, path, *content}); !added) {
        return error_in_file(path, added.error());
      }
    }
  }
  for (const std::string& path : markdown_agents_in(files, defined)) {
    if (const auto added = add_markdown_agent(catalog, files, defined, path); !added) {
      return error_in_file(path, added.error());
    }
  }
  return {};
}

}  // namespace

Result<AgentDefinition> Catalog::agent_for(const json::value& given) const {
  if (given.is_string()) {
    const auto found = agents.find(std::string_view(given.get_string()));
    if (found == agents.end()) {
      return fail(ErrorCode::validation_failed, fmt::format("`agent` {} is not in the catalog", dump(given)),
                  {{"field", "agent"}});
    }
    return found->second;
  }
  Fields fields(given, "agent");
  AgentDefinition agent = read_agent(fields);
  agent.name = fields.string("name").value_or("inline");
  agent.system_prompt = fields.required_string("system_prompt");
  return fields.result(std::move(agent));
}

json::object summary_of(const Catalog& catalog) {
  return {{"agents", definition_names(catalog.agents)},
          {"tools", definition_names(catalog.tools)},
          {"skills", definition_names(catalog.skills)},
          {"warnings", json::value_from(catalog.warnings)}};
}

Result<Catalog> load_catalog(const std::optional<fs::path>& folder,
                             const std::vector<fs::path>& allowed_roots, bool reads_hooks) {
  Catalog catalog;
  TRY(add_layer(catalog, CatalogFiles::stock()));
  if (folder) {
    CatalogFiles files = TRY(CatalogFiles::in_folder(*folder, allowed_roots));
    if (!reads_hooks) {
      files.leave_out("hooks.json");
    }
    TRY(add_layer(catalog, files));
    catalog.folder = *folder;
  }
  warn_of_unknown_tools(catalog);
  return catalog;
}

}  // namespace engine::catalog
