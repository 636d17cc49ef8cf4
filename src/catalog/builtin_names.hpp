#pragma once

// The names of the Engine's own tools, so that a catalog can be checked without starting an Engine.

#include <algorithm>
#include <array>
#include <string_view>

namespace engine::catalog {

inline constexpr std::string_view plan_tool_name = "plan";

/// The tools that a custom tool may wrap.
inline constexpr auto platform_tool_names = std::to_array<std::string_view>(
    {"ask_user", "bash", "edit_file", "file_search", "find", "grep", "job", "knowledge_search",
     "knowledge_write", "memory_episode_write", "memory_forget", "memory_search", "read_file",
     "request_secret", "web_fetch", "web_search", "working_memory_write", "write_file"});

/// The tools that a turn or a skill makes for itself.
inline constexpr auto turn_tool_names =
    std::to_array<std::string_view>({"delegate", "plan", "read_attachment", "read_history", "read_skill_file",
                                     "run_skill_script", "search_tools", "submit_output", "use_tool"});

inline bool is_platform_tool(std::string_view name) {
  return std::ranges::count(platform_tool_names, name) > 0;
}

inline bool is_builtin_tool(std::string_view name) {
  return is_platform_tool(name) || std::ranges::count(turn_tool_names, name) > 0;
}

}  // namespace engine::catalog
