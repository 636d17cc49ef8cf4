#include "skills/custom_tools.hpp"

#include "catalog/builtin_names.hpp"
#include "skills/custom_tool_kinds.hpp"

namespace engine::skills {

catalog::ByName<catalog::CustomTool> CustomTools::all() {
  catalog::ByName<catalog::CustomTool> tools = catalog_.tools;
  tools.insert(store_.all().begin(), store_.all().end());
  return tools;
}

Result<catalog::CustomTool> CustomTools::put(std::string_view name, json::value definition) {
  for (const auto& checked :
       {check_changeable(name), check_storable(definition, secrets_), check_unmasked(definition)}) {
    if (!checked) {
      return std::unexpected(checked.error());
    }
  }
  if (definition.is_object() && Fields(definition).find("name") == nullptr) {
    definition.get_object()["name"] = name;
  }
  auto tool = catalog::parse_custom_tool(definition);
  if (!tool) {
    return tool;
  }
  if (tool->definition.name != name) {
    return fail(ErrorCode::validation_failed, "`name` must be the name in the path", {{"field", "name"}});
  }
  if (const auto* skill = std::get_if<catalog::implementation::Skill>(&tool->implementation);
      skill != nullptr && !skills_.all().contains(skill->name)) {
    return catalog::unknown_skill(*skill);
  }
  const auto stored = store_.put(name, *tool);
  return stored ? tool : std::unexpected(stored.error());
}

Result<> CustomTools::remove(std::string_view name) {
  auto changeable = check_changeable(name);
  if (changeable && !store_.remove(name)) {
    return fail(ErrorCode::not_found, fmt::format("There is no custom tool {}", name));
  }
  return changeable;
}

tools::ToolList CustomTools::tools() {
  const catalog::ByName<catalog::CustomTool> definitions = all();
  const tools::ToolList targets = definitions.empty() ? tools::ToolList() : registry_.tools(this);
  tools::ToolList tools;
  for (const auto& [name, definition] : definitions) {
    tools.push_back(make_custom_tool(*definition, targets, runner_));
  }
  return tools;
}

Result<> CustomTools::check_changeable(std::string_view name) const {
  if (catalog::is_builtin_tool(name)) {
    return fail(ErrorCode::permission_denied, fmt::format("{} is a built-in tool", name));
  }
  if (is_in_catalog(name)) {
    return fail(ErrorCode::permission_denied,
                fmt::format("{} is a tool of the catalog: change its file", name));
  }
  return {};
}

}  // namespace engine::skills
