#include "permissions/matching.hpp"

#include <algorithm>

#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "permissions/tool_names.hpp"
#include "sandbox/helper/path_set.hpp"

namespace engine::permissions {
namespace {

bool names_tool(const Rule& rule, std::string_view tool) {
  return ToolNames(tool).has_one_named_by(rule);
}

bool has_value(const json::value& given, std::string_view pattern) {
  if (const json::array* items = given.if_array()) {
    return std::ranges::any_of(*items, [&](const json::value& item) { return has_value(item, pattern); });
  }
  const std::string text = given.is_string() ? std::string(given.get_string()) : dump(given);
  return matches_pattern(ascii_lower(pattern), ascii_lower(trim(text)));
}

bool touches(const PathPattern& pattern, Effect effect, const Targets& targets, const RulePlaces& places) {
  if (!targets.command && targets.reads.empty() && targets.writes.empty()) {
    return false;
  }
  const sandbox::helper::PathSet named(pattern.expand(places));
  const auto has_any = [&](const std::vector<fs::path>& paths) {
    return std::ranges::any_of(paths, [&](const fs::path& path) { return named.contains(path.native()); });
  };
  const bool covers_reading = pattern.access == PathAccess::read;
  if (const auto& command = targets.command) {
    // Any argument might be a path. That is reason enough to ask, but a denial leaves it to the sandbox.
    return has_any(command->writes) ||
           (covers_reading && has_any(effect == Effect::deny ? command->printed : command->reads));
  }
  return has_any(targets.writes) || (covers_reading && has_any(targets.reads));
}

}  // namespace

ToolNames::ToolNames(std::string_view tool) : names_(rule_names_of(tool)) {
  std::ranges::transform(names_, std::back_inserter(lower_case_names_), ascii_lower);
}

bool ToolNames::has_one_named_by(const Rule& rule) const {
  const bool is_exact = rule.effect == Effect::allow;
  const std::string pattern = is_exact ? rule.tool : ascii_lower(rule.tool);
  return std::ranges::any_of(is_exact ? names_ : lower_case_names_,
                             [&](const std::string& name) { return matches_pattern(pattern, name); });
}

bool names_whole_tool(const Rule& rule, std::string_view tool) {
  return std::holds_alternative<EveryCall>(rule.specifier) && names_tool(rule, tool);
}

bool names_host(const Rule& rule, const net::Url& url, std::string_view tool) {
  const auto* hosts = std::get_if<net::HostList>(&rule.specifier);
  return hosts != nullptr && (rule.tool == "*" || rule.tool == tool) && hosts->contains(url.host, url.port);
}

bool names_path(const Rule& rule, const fs::path& path, PathAccess access, const RulePlaces& places) {
  const auto* pattern = std::get_if<PathPattern>(&rule.specifier);
  return pattern != nullptr && pattern->access == access &&
         sandbox::helper::PathSet(pattern->expand(places)).contains(path.native());
}

Match restricts(const Rule& rule, const Call& call, const RulePlaces& places) {
  const Targets& targets = call.targets;
  const auto is_of_tool = [&] { return names_tool(rule, call.tool) || names_tool(rule, call.target); };
  const auto yes_if = [](bool applies) { return applies ? Match::yes : Match::no; };
  return std::visit(
      Overloaded{
          [&](const EveryCall& /*every*/) { return yes_if(is_of_tool()); },
          [&](const CommandPattern& pattern) {
            return targets.command ? pattern.find_in(*targets.command) : Match::no;
          },
          [&](const PathPattern& pattern) { return yes_if(touches(pattern, rule.effect, targets, places)); },
          [&](const net::HostList& /*hosts*/) {
            return yes_if(targets.url && names_host(rule, *targets.url, call.target));
          },
          [&](const AgentPattern& agent) {
            return yes_if(!targets.agent.empty() && matches_pattern(agent.name, targets.agent));
          },
          [&](const ParameterPattern& parameter) {
            const json::value* given = call.input.if_contains(parameter.name);
            return yes_if(given != nullptr && is_of_tool() && has_value(*given, parameter.value));
          }},
      rule.specifier);
}

}  // namespace engine::permissions
