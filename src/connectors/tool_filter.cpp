#include "connectors/tool_filter.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "catalog/spelling.hpp"

namespace engine::connectors {

void NameSet::add(std::string_view listed) {
  // Gemini CLI lets a list spell a tool as NAME(ARGUMENTS).
  const std::string_view name = trim(listed.substr(0, listed.find('(')));
  if (name.contains('*')) {
    patterns_.emplace_back(name);
  } else {
    names_.emplace(name);
  }
}

bool NameSet::contains(std::string_view name) const {
  const auto matches = [&](const std::string& pattern) { return matches_pattern(pattern, name); };
  return names_.contains(name) || std::ranges::any_of(patterns_, matches);
}

bool ToolFilter::allows(std::string_view tool) const {
  return !disabled && !excluded.contains(ascii_lower(tool)) && (!included || included->contains(tool));
}

ToolFilter read_tool_filter(Fields& fields, const json::value& entry) {
  catalog::reject_misspellings(fields, entry,
                               {"disabled", "disabledTools", "excludeTools", "enabledTools", "includeTools"});
  ToolFilter filter{.disabled =
                        fields.flag("disabled").value_or(false) || !fields.flag("enabled").value_or(true)};
  auto included = fields.strings("includeTools");
  if (!included) {
    included = fields.strings("enabledTools");
  }
  // GitHub Copilot's list is `tools`. Other files describe their tools there, as objects.
  if (const json::array& tools = array_at(object_or_empty(entry), "tools");
      !included && !tools.empty() && tools.front().is_string()) {
    included = fields.strings("tools");
  }
  if (included) {
    NameSet& names = filter.included.emplace();
    std::ranges::for_each(*included, [&](const std::string& listed) { names.add(listed); });
  }
  for (const char* name : {"disabledTools", "excludeTools"}) {
    for (const std::string& listed : fields.strings(name).value_or(std::vector<std::string>())) {
      filter.excluded.add(ascii_lower(listed));
    }
  }
  return filter;
}

}  // namespace engine::connectors
