#include "permissions/tool_names.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "permissions/shell/name_list.hpp"

namespace engine::permissions {
namespace {

struct SdkNames {
  shell::NameList programs;
  std::string_view name;
  /// Older names, and those of the groups that the tool is in.
  shell::NameList others;
};

constexpr SdkNames sdk_names[] = {
    {"bash", "Bash"},
    {"read_file", "Read"},
    {"grep", "Grep", "Read"},
    {"file_search", "Grep", "Read grep"},
    {"find", "Glob", "Read LS"},
    {"write_file", "Write", "Edit"},
    {"edit_file", "Edit", "MultiEdit"},
    {"web_fetch", "WebFetch"},
    {"web_search", "WebSearch"},
    {"delegate", "Agent", "Task"},
    {"ask_user", "AskUserQuestion"},
    {"skill.*", "Skill"},
};

constexpr shell::NameList other_sdk_tools =
    "Artifact BashOutput Cron* Enter* Exit* KillBash KillShell LSP ListMcpResourcesTool Monitor Notebook* "
    "PowerShell ReadMcpResource* Send* SlashCommand Task* Todo* ToolSearch Workflow";

std::string as_mcp_name(std::string_view part) {
  static const RE2 other_character("[^A-Za-z0-9_-]");
  std::string name(part);
  RE2::GlobalReplace(&name, other_character, "_");
  return name;
}

}  // namespace

std::string sdk_name_of(std::string_view tool) {
  if (const SdkNames* row = shell::row_for(sdk_names, tool)) {
    return std::string(row->name);
  }
  const std::size_t dot = tool.find('.');
  if (dot == std::string_view::npos) {
    return std::string(tool);
  }
  return fmt::format("mcp__{}__{}", as_mcp_name(tool.substr(0, dot)), as_mcp_name(tool.substr(dot + 1)));
}

std::vector<std::string> rule_names_of(std::string_view tool) {
  std::vector<std::string> names{std::string(tool), sdk_name_of(tool)};
  if (const SdkNames* row = shell::row_for(sdk_names, tool)) {
    for (const std::string_view name : split(row->others, ' ')) {
      names.emplace_back(name);
    }
    std::erase(names, "");
  } else if (tool.contains('.')) {
    names.push_back("mcp__" + as_mcp_name(tool.substr(0, tool.find('.'))));
  }
  return names;
}

bool is_sdk_tool(std::string_view name) {
  const auto has_name = [&](const SdkNames& row) {
    return row.name == name || shell::listed(row.others, name);
  };
  return shell::listed(other_sdk_tools, name) || std::ranges::any_of(sdk_names, has_name);
}

}  // namespace engine::permissions
