#pragma once

#include "base/fields.hpp"

namespace engine::connectors {

/// Which of a server's tools its entry lets the agent have.
struct ToolFilter {
  bool disabled = false;
  /// These hold names, and patterns with `*`.
  std::optional<std::vector<std::string>> included;
  std::vector<std::string> excluded;

  [[nodiscard]] bool allows(std::string_view tool) const;
};

/// Reads `disabled` and the lists of tools, under the names that the common MCP clients give them. `fields`
/// reads `entry`.
ToolFilter read_tool_filter(Fields& fields, const json::value& entry);

}  // namespace engine::connectors
