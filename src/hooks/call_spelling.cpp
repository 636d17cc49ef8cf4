#include "hooks/call_spelling.hpp"

#include <algorithm>

#include "permissions/shell/name_list.hpp"
#include "sandbox/command_report.hpp"

namespace engine::hooks {
namespace {

using permissions::shell::listed;

struct Alias {
  permissions::shell::NameList tools;
  std::string_view own;
  std::string_view sdk;
  /// The SDK's number is this many times the Engine's.
  double scale = 1;
};

constexpr permissions::shell::NameList file_tools = "read_file write_file edit_file";
constexpr std::string_view skill_prefix = "skill.";

constexpr Alias aliases[] = {
    {file_tools, "path", "file_path"},
    {"edit_file", "old_text", "old_string"},
    {"edit_file", "new_text", "new_string"},
    {"bash", "background", "run_in_background"},
    {"bash", "timeout_seconds", "timeout", 1000},
    {"delegate", "task", "prompt"},
    {"delegate", "agent", "subagent_type"},
};

json::value scaled(const json::value& value, double factor) {
  return factor != 1 && value.is_number() ? json::value(value.to_number<double>() * factor) : value;
}

/// Absolute, with links resolved, so that a guard judges the file that is really touched.
std::optional<std::string> file_of(const permissions::Call& call) {
  const auto& paths = call.targets.writes.empty() ? call.targets.reads : call.targets.writes;
  return listed(file_tools, call.target) && !paths.empty() ? std::optional(paths.front().string())
                                                           : std::nullopt;
}

}  // namespace

json::object tool_input_of(const permissions::Call& call) {
  json::object input = call.input;
  for (const Alias& alias : aliases) {
    // What the model put under the SDK's name must not stand in for what the tool will use.
    if (listed(alias.tools, call.target)) {
      input.erase(alias.sdk);
      if (const json::value* value = call.input.if_contains(alias.own)) {
        input[alias.sdk] = scaled(*value, alias.scale);
      }
    }
  }
  if (const auto file = file_of(call)) {
    input["file_path"] = *file;
  }
  if (!call.targets.agent.empty()) {
    input["subagent_type"] = call.targets.agent;
  }
  if (call.target.starts_with(skill_prefix)) {
    input["skill"] = call.target.substr(skill_prefix.size());
  }
  return input;
}

json::object tool_response_of(const permissions::Call& call, const ToolOutput& output) {
  if (call.target == "bash") {
    return {{"stdout", output.text}, {"stderr", ""}, {"interrupted", false}};
  }
  json::object response{{"output", output.text}, {"success", true}};
  if (const auto file = file_of(call)) {
    response["filePath"] = *file;
  }
  return response;
}

json::object input_from(json::object updated, const permissions::Call& call) {
  const json::object shown = tool_input_of(call);
  for (const Alias& alias : aliases) {
    const json::value* given = listed(alias.tools, call.target) ? updated.if_contains(alias.sdk) : nullptr;
    if (given == nullptr) {
      continue;
    }
    // A hook that sends back both spellings has changed one of them at most.
    if (const json::value* before = shown.if_contains(alias.sdk); before == nullptr || *before != *given) {
      json::value value = scaled(*given, 1 / alias.scale);
      updated[alias.own] = std::move(value);
    } else if (const json::value* own = call.input.if_contains(alias.own)) {
      updated.emplace(alias.own, *own);
    }
    updated.erase(alias.sdk);
  }
  if (call.target.starts_with(skill_prefix) && !call.input.contains("skill")) {
    updated.erase("skill");
  }
  return updated;
}

std::string output_from(const json::value& updated) {
  if (updated.is_string()) {
    return std::string(updated.get_string());
  }
  std::string text;
  if (const json::array* blocks = updated.if_array()) {
    std::ranges::for_each(*blocks,
                          [&](const json::value& block) { sandbox::append_line(text, output_from(block)); });
    return text;
  }
  const json::object& members = object_or_empty(updated);
  for (const std::string_view name : {"stdout", "output", "content", "text"}) {
    if (members.contains(name)) {
      text = output_from(members.at(name));
      if (const std::string_view errors = string_at(members, "stderr"); !errors.empty()) {
        sandbox::append_line(text, errors);
      }
      return text;
    }
  }
  return dump(updated);
}

}  // namespace engine::hooks
