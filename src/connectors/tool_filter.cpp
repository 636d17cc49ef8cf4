#include "connectors/tool_filter.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "catalog/spelling.hpp"

namespace engine::connectors {

bool ToolFilter::allows(std::string_view tool) const {
  // Gemini CLI lets a list spell a tool as NAME(ARGUMENTS).
  const auto name_in = [](std::string_view listed) { return trim(listed.substr(0, listed.find('('))); };
  const auto includes = [&](const std::string& listed) { return matches_pattern(name_in(listed), tool); };
  const auto excludes = [&](const std::string& listed) {
    return matches_pattern(ascii_lower(name_in(listed)), ascii_lower(tool));
  };
  return !disabled && std::ranges::none_of(excluded, excludes) &&
         (!included || std::ranges::any_of(*included, includes));
}

ToolFilter read_tool_filter(Fields& fields, const json::value& entry) {
  catalog::reject_misspellings(fields, entry,
                               {"disabled", "disabledTools", "excludeTools", "enabledTools", "includeTools"});
  ToolFilter filter{
      .disabled = fields.flag("disabled").value_or(false) || !fields.flag("enabled").value_or(true),
      .included = fields.strings("includeTools")};
  if (!filter.included) {
    filter.included = fields.strings("enabledTools");
  }
  // GitHub Copilot's list is `tools`. Other files describe their tools there, as objects.
  if (const json::array& tools = array_at(object_or_empty(entry), "tools");
      !filter.included && !tools.empty() && tools.front().is_string()) {
    filter.included = fields.strings("tools");
  }
  for (const char* name : {"disabledTools", "excludeTools"}) {
    const auto listed = fields.strings(name).value_or(std::vector<std::string>());
    filter.excluded.insert(filter.excluded.end(), listed.begin(), listed.end());
  }
  return filter;
}

}  // namespace engine::connectors
