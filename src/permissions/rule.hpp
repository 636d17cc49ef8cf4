#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "net/address_policy.hpp"
#include "permissions/command_pattern.hpp"
#include "permissions/path_pattern.hpp"
#include "types/permission_settings.hpp"

namespace engine::permissions {

BOOST_DEFINE_ENUM_CLASS(Effect, allow, ask, deny)

inline constexpr std::size_t max_rules_in_list = 2000;
inline constexpr std::size_t max_rule_bytes = 8192;

/// The rule names a tool, and so all of its calls.
struct EveryCall {};
struct AgentPattern {
  std::string name;
};
struct ParameterPattern {
  std::string name;
  std::string value;
};

/// `Tool` or `Tool(specifier)`. docs/reference/permissions.md gives the forms.
struct Rule {
  Effect effect = Effect::deny;
  /// As it was written.
  std::string text;
  /// Where it was written, such as "permissions.json".
  std::string origin;
  /// A pattern for the names of tools. Rules on commands and paths hold for every tool.
  std::string tool;
  std::variant<EveryCall, CommandPattern, PathPattern, net::HostList, AgentPattern, ParameterPattern>
      specifier;
};

using RuleList = std::shared_ptr<const std::vector<Rule>>;

/// The error quotes the rule, and says what is wrong with it.
Result<Rule> parse_rule(Effect effect, std::string_view text, std::string origin);
/// An error also names the field, such as `permissions.deny[2]`.
Result<RuleList> parse_rules(const PermissionSettings& settings, const std::string& origin);

}  // namespace engine::permissions
