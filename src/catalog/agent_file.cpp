#include "catalog/agent_file.hpp"

#include <fmt/format.h>

#include "base/regex.hpp"
#include "base/text.hpp"
#include "catalog/front_matter.hpp"
#include "catalog/published_tool_names.hpp"
#include "catalog/skill.hpp"
#include "catalog/spelling.hpp"

namespace engine::catalog {
namespace {

using Words = std::vector<std::string>;

const std::initializer_list<std::string_view> known_fields{"name",
                                                           "description",
                                                           "model",
                                                           "effort",
                                                           "tools",
                                                           "allowed-tools",
                                                           "disallowedTools",
                                                           "permissionMode",
                                                           "permissions",
                                                           "memory",
                                                           "readonly",
                                                           "skills",
                                                           "disabled",
                                                           "workspace_instructions"};

void check_unknown_fields(Fields& fields, const json::value& header, Words& warnings) {
  static const RE2 may_restrict("(?i)tool|permission|allow|deny|denied|sandbox");
  reject_misspellings(fields, header, {"tools", "readonly", "memory"});
  for (const auto& field : header.get_object()) {
    const std::string name(field.key());
    if (std::ranges::count(known_fields, name) > 0) {
      continue;
    }
    if (RE2::PartialMatch(name, may_restrict)) {
      fields.reject(name, "may be a restriction, and is not known: use `tools` or `disallowedTools`");
    } else if (folded(name) == "hooks" && dump(field.value()).contains("PreToolUse")) {
      fields.reject(name, "guards its calls, and is not read here: move it to hooks.json");
    } else if (name == "hooks" || name == "maxTurns" || name == "mcpServers" || name == "isolation") {
      warnings.push_back(fmt::format("`{}` has no effect", name));
    }
  }
}

Words read_tools(Fields& fields, Words& warnings) {
  const bool is_aliased = fields.find("allowed-tools") != nullptr;
  if (is_aliased && fields.find("tools") != nullptr) {
    fields.reject("allowed-tools", "cannot be given together with `tools`");
  }
  Words tools;
  const auto add = [&](const std::string& tool) {
    if (std::ranges::count(tools, tool) == 0) {
      tools.push_back(tool);
    }
  };
  for (const std::string& word :
       fields.strings(is_aliased ? "allowed-tools" : "tools").value_or(Words{"*"})) {
    const std::string_view name = trim(std::string_view(word).substr(0, word.find('(')));
    if (name != word && !word.ends_with("(*)")) {
      warnings.push_back(
          fmt::format("`{}` is left out, since a tool is given whole: list {}, and narrow it with "
                      "`disallowedTools`",
                      word, name));
      continue;
    }
    add(own_tool_name(name));
    if (name == "Bash") {
      add("job");
    }
  }
  for (const std::string& skill : fields.strings("skills").value_or(Words())) {
    add(skill_tool_name(skill));
  }
  return tools;
}

/// Such a file is often a stranger's, so its mode counts only if it is a strict one.
void read_restrictions(Fields& fields, const json::object& header, PermissionSettings& permissions,
                       Words& warnings) {
  const Words denied = fields.strings("disallowedTools").value_or(Words());
  permissions.deny.insert(permissions.deny.end(), denied.begin(), denied.end());
  const auto mode = fields.one_of(
      "permissionMode", {"default", "manual", "acceptEdits", "plan", "dontAsk", "auto", "bypassPermissions"});
  if (mode == "plan" || is_set(header, "readonly")) {
    permissions.mode = PermissionMode::plan;
  } else if (mode == "dontAsk") {
    permissions.mode = PermissionMode::dont_ask;
  } else if (mode && mode != "default" && mode != "manual") {
    warnings.push_back(fmt::format("`permissionMode: {}` has no effect", *mode));
  }
}

void prepare_memory_field(json::object& header, Words& warnings) {
  // Other programs use these words to say in which folder an agent keeps its notes.
  if (const std::string_view place = string_at(header, "memory");
      place == "user" || place == "project" || place == "local") {
    warnings.push_back(fmt::format("`memory: {}` has no effect: give `recall`, `store` or `scope`", place));
    header.erase("memory");
  }
  if (json::value* memory = header.if_contains("memory"); memory != nullptr && memory->is_object()) {
    make_flag(memory->get_object(), "recall");
    make_flag(memory->get_object(), "store");
  }
}

Result<AgentDefinition> read_agent_file(MarkdownFile file, const std::string& name, Words& warnings) {
  json::object& header = file.header.get_object();
  for (const char* list : {"tools", "allowed-tools", "disallowedTools", "skills"}) {
    split_into_words(header, list);
  }
  header.emplace("workspace_instructions", "AGENTS.md");
  prepare_memory_field(header, warnings);
  Fields fields(file.header);
  check_unknown_fields(fields, file.header, warnings);
  AgentDefinition agent = read_agent(fields);
  agent.name = name;
  agent.description = std::string(trim(agent.description));
  agent.system_prompt = std::move(file.body);
  agent.tools = read_tools(fields, warnings);
  read_restrictions(fields, header, agent.permissions, warnings);

  static const RE2 family(R"((?i)(haiku|sonnet|opus|fable|fast)(\[1m\])?|.* .*)");
  if (RE2::FullMatch(agent.model, family)) {
    warnings.push_back(fmt::format("`{}` is not a model's id, so it uses the main model", agent.model));
    agent.model.clear();
  } else if (equals_ignoring_case(agent.model, "inherit")) {
    agent.model.clear();
  }
  if (is_set(header, "disabled")) {
    fields.reject("disabled", "is set");
  }
  TRY(fields.check());
  if (agent.system_prompt.empty()) {
    return fail(ErrorCode::validation_failed, "it needs a system prompt after the front matter");
  }
  return agent;
}

}  // namespace

AgentFile parse_agent_file(const fs::path& path, const Result<std::string>& text) {
  const fs::path stem = path.stem();
  AgentFile file{.name = stem.extension() == ".agent" ? stem.stem() : stem};
  auto markdown = text ? parse_markdown_file(*text, known_fields) : std::unexpected(text.error());
  if (!markdown) {
    file.agent = std::unexpected(markdown.error());
    return file;
  }
  if (const std::string_view name = trim(string_at(markdown->header.get_object(), "name")); !name.empty()) {
    file.name = name;
  }
  file.agent = read_agent_file(std::move(*markdown), file.name, file.warnings);
  return file;
}

}  // namespace engine::catalog
