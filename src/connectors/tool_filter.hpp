#pragma once

#include <set>

#include "base/fields.hpp"

namespace engine::connectors {

/// Names, and patterns with `*`.
class NameSet {
 public:
  void add(std::string_view listed);
  [[nodiscard]] bool contains(std::string_view name) const;

 private:
  std::set<std::string, std::less<>> names_;
  std::vector<std::string> patterns_;
};

/// Which of a server's tools its entry lets the agent have.
struct ToolFilter {
  bool disabled = false;
  std::optional<NameSet> included;
  /// In lower case.
  NameSet excluded;

  [[nodiscard]] bool allows(std::string_view tool) const;
};

/// Reads `disabled` and the lists of tools, under the names that the common MCP clients give them. `fields`
/// reads `entry`.
ToolFilter read_tool_filter(Fields& fields, const json::value& entry);

}  // namespace engine::connectors
