#pragma once

// Whether one rule applies. A rule that restricts applies to all that it may mean, and a rule that allows
// only to what it plainly names.

#include "permissions/call.hpp"
#include "permissions/rule.hpp"

namespace engine::permissions {

using Match = CommandPattern::Match;

/// The names by which a rule can mean a tool, worked out once for many rules.
class ToolNames {
 public:
  explicit ToolNames(std::string_view tool);

  [[nodiscard]] bool has_one_named_by(const Rule& rule) const;

 private:
  std::vector<std::string> names_;
  std::vector<std::string> lower_case_names_;
};

/// Whether the rule is about every call of that tool.
bool names_whole_tool(const Rule& rule, std::string_view tool);
/// `tool` is empty for a command's connection.
bool names_host(const Rule& rule, const net::Url& url, std::string_view tool);
bool names_path(const Rule& rule, const fs::path& path, PathAccess access, const RulePlaces& places);

/// For a deny or an ask rule.
Match restricts(const Rule& rule, const Call& call, const RulePlaces& places);

}  // namespace engine::permissions
