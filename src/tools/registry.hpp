#pragma once

#include <vector>

#include "tools/tool.hpp"

namespace engine::tools {

/// Null if none has that name.
std::shared_ptr<Tool> find_tool(const ToolList& tools, std::string_view name);

/// Every source of tools in the Engine.
class ToolRegistry {
 public:
  /// The source must outlive the registry. Models see the sources in the order in which they were added.
  void add(ToolSource& source) { sources_.push_back(&source); }

  /// Those on offer now, without those of `left_out`.
  [[nodiscard]] ToolList tools(const ToolSource* left_out = nullptr) const;

  /// These two ask every source. See ToolSource.
  [[nodiscard]] bool has_work_awaited_by(std::string_view turn_id) const;
  [[nodiscard]] Async<> stop_background_work(std::string task_id) const;

 private:
  std::vector<ToolSource*> sources_;
};

}  // namespace engine::tools
