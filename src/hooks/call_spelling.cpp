#include "hooks/call_spelling.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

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
    {"file_search", "query", "pattern"},
    {"bash", "background", "run_in_background"},
    {"bash", "timeout_seconds", "timeout", 1000},
    {"delegate", "task", "prompt"},
    {"delegate", "agent", "subagent_type"},
};

using Spellings = std::pair<std::string_view, std::string_view>;
constexpr Spellings edit_members[] = {{"old_text", "old_string"}, {"new_text", "new_string"}};

json::value scaled(const json::value& value, double factor) {
  return factor != 1 && value.is_number() ? json::value(value.to_number<double>() * factor) : value;
}

/// Absolute, with links resolved, so that a guard judges the file that is really touched.
std::optional<std::string> file_of(const permissions::Call& call) {
  const auto& paths = call.targets.writes.empty() ? call.targets.reads : call.targets.writes;
  return listed(file_tools, call.target) && !paths.empty() ? std::optional(paths.front().string())
                                                           : std::nullopt;
}

/// Each edit gets the SDK's names too. A guard that knows only single edits finds all their texts in the
/// usual members, so that a list is no way past it.
void spell_edits(json::object& input, json::array edits) {
  for (const auto& [own, sdk] : edit_members) {
    std::vector<std::string> texts;
    for (json::value& edit : edits) {
      texts.emplace_back(string_at(edit.as_object(), own));
      edit.as_object()[sdk] = texts.back();
    }
    input[sdk] = fmt::to_string(fmt::join(texts, "\n"));
  }
  input["edits"] = std::move(edits);
}

/// Of two spellings that differ, the one that the hook changed counts.
void read_edits(json::array& edits, const json::array& shown) {
  for (std::size_t index = 0; index < edits.size(); ++index) {
    json::object* edit = edits[index].if_object();
    for (const auto& [own, sdk] : edit_members) {
      if (edit == nullptr || !edit->contains(sdk)) {
        continue;
      }
      const json::value given = edit->at(sdk);
      if (!edit->contains(own) || index >= shown.size() || shown[index].at(sdk) != given) {
        (*edit)[own] = given;
      }
      edit->erase(sdk);
    }
  }
}

bool has_edits(const json::object& input) {
  const json::array& edits = array_at(input, "edits");
  return !edits.empty() && std::ranges::all_of(edits, &json::value::is_object);
}

/// Takes in what a hook did to the joined texts of a list. That has a meaning only for a list of one: in any
/// other they stay beside the list, which the tool refuses.
void read_joined_texts(json::object& updated, const json::object& shown) {
  read_edits(updated.at("edits").as_array(), array_at(shown, "edits"));
  const std::size_t count = array_at(updated, "edits").size();
  json::object joined;
  spell_edits(joined, array_at(updated, "edits"));
  for (const auto& [own, sdk] : edit_members) {
    const std::string text(string_at(updated, sdk));
    if (!updated.contains(sdk) || text == string_at(shown, sdk) || text == string_at(joined, sdk)) {
      updated.erase(sdk);
    } else if (count == 1) {
      updated.at("edits").at(0).as_object()[own] = text;
      updated.erase(sdk);
    }
  }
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
  if (call.target == "edit_file" && !array_at(call.input, "edits").empty()) {
    spell_edits(input, array_at(call.input, "edits"));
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
  json::object shown = tool_input_of(call);
  if (call.target == "edit_file" && has_edits(updated)) {
    read_joined_texts(updated, shown);
  } else if (call.target == "edit_file" && has_edits(call.input)) {
    // The hook has made a single edit of the list, so both of its texts are new.
    shown.erase("old_string");
    shown.erase("new_string");
  }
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

json::object for_next_hook(json::object updated, const permissions::Call& call) {
  if (const json::object input = input_from(updated, call); call.target == "edit_file" && has_edits(input)) {
    spell_edits(updated, array_at(input, "edits"));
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
