#include "tools/registry.hpp"

#include <algorithm>
#include <unordered_set>

namespace engine::tools {

std::shared_ptr<Tool> find_tool(const ToolList& tools, std::string_view name) {
  const auto is_named = [&](const auto& tool) { return tool->definition().name == name; };
  const auto found = std::ranges::find_if(tools, is_named);
  return found == tools.end() ? nullptr : *found;
}

ToolList ToolRegistry::tools(const ToolSource* left_out) const {
  ToolList tools;
  std::unordered_set<std::string_view> names;
  for (ToolSource* source : sources_) {
    if (source != left_out) {
      // A custom tool may have the name of a connector's. The earlier source's counts.
      std::ranges::copy_if(source->tools(), std::back_inserter(tools),
                           [&](const auto& tool) { return names.insert(tool->definition().name).second; });
    }
  }
  return tools;
}

bool ToolRegistry::has_work_awaited_by(std::string_view turn_id) const {
  return std::ranges::any_of(sources_,
                             [&](const ToolSource* source) { return source->has_work_awaited_by(turn_id); });
}

Async<> ToolRegistry::stop_background_work(std::string task_id) const {
  for (ToolSource* source : sources_) {
    co_await source->stop_background_work(task_id);
  }
}

}  // namespace engine::tools
