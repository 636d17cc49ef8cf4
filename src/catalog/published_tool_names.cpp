#include "catalog/published_tool_names.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/regex.hpp"

namespace engine::catalog {

std::string own_tool_name(std::string_view published) {
  constexpr auto names = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"Agent", "delegate"},
      {"AskUserQuestion", "ask_user"},
      {"Bash", "bash"},
      {"BashOutput", "job"},
      {"Edit", "edit_file"},
      {"Glob", "find"},
      {"Grep", "grep"},
      {"KillBash", "job"},
      {"KillShell", "job"},
      {"LS", "find"},
      {"MultiEdit", "edit_file"},
      {"Read", "read_file"},
      {"Skill", "skill.*"},
      {"Task", "delegate"},
      {"TodoWrite", "plan"},
      {"WebFetch", "web_fetch"},
      {"WebSearch", "web_search"},
      {"Write", "write_file"},
  });
  const auto* found = std::ranges::find(names, published, [](const auto& pair) { return pair.first; });
  if (found != names.end()) {
    return std::string(found->second);
  }
  // A pattern for every server would match skills too, so it is left to match nothing.
  static const RE2 connector_tool(R"(mcp__([\w-]+?)(?:__(.+))?)");
  std::string server;
  std::string action;
  if (RE2::FullMatch(for_re2(published), connector_tool, &server, &action)) {
    return fmt::format("{}.{}", server, action.empty() ? "*" : action);
  }
  return std::string(published);
}

}  // namespace engine::catalog
