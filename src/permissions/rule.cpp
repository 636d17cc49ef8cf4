#include "permissions/rule.hpp"

#include <fmt/format.h>

#include "base/regex.hpp"
#include "permissions/shell/name_list.hpp"
#include "permissions/tool_names.hpp"
#include "security/unicode.hpp"

namespace engine::permissions {
namespace {

using shell::listed;

// These are in lower case.
constexpr shell::NameList reading_tools = "read read_file grep glob find ls file_search";
constexpr shell::NameList writing_tools = "edit edit_file write write_file multiedit notebookedit";

std::unexpected<Error> malformed(std::string_view problem) {
  return fail(ErrorCode::validation_failed, std::string(problem));
}

Result<> read_parameter(Rule& rule, std::string_view specifier) {
  static const RE2 form(R"((?s)(\w+)\s*:\s*(.+))");
  ParameterPattern parameter;
  if (!RE2::FullMatch(for_re2(specifier), form, &parameter.name, &parameter.value)) {
    return malformed(
        "a command goes in Bash(...), a path in Read(...) or Edit(...), and a host in "
        "network(...); any other tool takes only PARAMETER:VALUE");
  }
  if (rule.effect == Effect::allow) {
    return malformed("only ask and deny rules can name a parameter");
  }
  if (rule.tool == "bash" && parameter.name == "run_in_background") {
    parameter.name = "background";
  }
  rule.specifier = std::move(parameter);
  return {};
}

Result<> read_command(Rule& rule, std::string_view specifier) {
  static const RE2 flag(R"((run_in_background|background|change_git_setup)\s*:\s*(true|false))");
  rule.tool = "bash";
  if (RE2::FullMatch(for_re2(specifier), flag)) {
    return read_parameter(rule, specifier);
  }
  if (specifier == ":*") {
    return malformed("`:*` needs a command before it");
  }
  rule.specifier = CommandPattern(specifier);
  return {};
}

Result<> read_path(Rule& rule, std::string_view specifier, PathAccess access) {
  if (std::ranges::count(specifier, '{') > 1) {
    return malformed("a path may have one pair of braces at most");
  }
  rule.specifier =
      PathPattern{.access = access, .text = std::string(specifier), .is_broad = rule.effect != Effect::allow};
  return {};
}

Result<> read_host(Rule& rule, std::string_view specifier) {
  constexpr std::string_view label = "domain:";
  const auto hosts =
      TRY(net::HostList::parse(specifier.substr(specifier.starts_with(label) ? label.size() : 0)));
  if (hosts.empty()) {
    return malformed("it names no host");
  }
  rule.specifier = hosts;
  return {};
}

Result<> read_specifier(Rule& rule, std::string_view specifier) {
  const std::string tool = ascii_lower(rule.tool);
  if (tool == "network") {
    rule.tool = "*";
    return read_host(rule, specifier);
  }
  if (specifier == "*") {
    return {};
  }
  if (tool == "bash") {
    return read_command(rule, specifier);
  }
  if (listed(reading_tools, tool) || listed(writing_tools, tool)) {
    return read_path(rule, specifier, listed(reading_tools, tool) ? PathAccess::read : PathAccess::write);
  }
  if (listed("webfetch web_fetch", tool)) {
    rule.tool = "web_fetch";
    return read_host(rule, specifier);
  }
  if (listed("agent task delegate", tool)) {
    rule.tool = "delegate";
    rule.specifier = AgentPattern{std::string(specifier)};
    return {};
  }
  if (tool == "skill") {
    const std::string_view name = specifier.substr(0, std::min(specifier.find(' '), specifier.find(":*")));
    rule.tool = fmt::format("skill.{}", name);
    return {};
  }
  // The Engine has no such tool, so there is no call that the rule could fail to stop.
  if (is_sdk_tool(rule.tool) && !listed("WebSearch AskUserQuestion", rule.tool)) {
    return {};
  }
  if (rule.tool.front() != tool.front() && !is_sdk_tool(rule.tool) && !tool.contains('.')) {
    return malformed(fmt::format("there is no built-in tool {}", rule.tool));
  }
  return read_parameter(rule, specifier);
}

Result<> read_rule(Rule& rule) {
  static const RE2 form(R"((?s)([\w*.:/@-]+)(?:\s*(\()(.*)\))?)");
  if (rule.text.size() > max_rule_bytes) {
    return malformed("it is over 8 KiB");
  }
  if (rule.text.contains('\0') || security::strip_invisible(rule.text) != rule.text) {
    return malformed("it holds an invisible character");
  }
  std::string parenthesis;
  std::string specifier;
  if (!RE2::FullMatch(rule.text, form, &rule.tool, &parenthesis, &specifier)) {
    return malformed("a rule is TOOL or TOOL(SPECIFIER), such as Bash(git push *)");
  }
  if (parenthesis.empty()) {
    return equals_ignoring_case(rule.tool, "network") ? read_specifier(rule, "*") : Result<>();
  }
  if (trim(specifier).empty()) {
    return malformed("its parentheses are empty");
  }
  return read_specifier(rule, trim(specifier));
}

/// Adds a rule such as `Read(!.env.example)` to the earlier rules that it is an exception to.
Result<> add_exception(std::vector<Rule>& earlier, const Rule& rule) {
  const auto& exception = std::get<PathPattern>(rule.specifier);
  bool is_used = false;
  for (Rule& other : earlier) {
    auto* path = std::get_if<PathPattern>(&other.specifier);
    if (path != nullptr && other.effect == rule.effect && path->access == exception.access &&
        !path->text.starts_with('/') && !path->text.starts_with('~')) {
      path->exceptions.push_back(exception.text.substr(1));
      is_used = true;
    }
  }
  return is_used ? Result<>() : malformed("`!` needs an earlier rule of the same list, with a relative path");
}

Result<> add_rule(std::vector<Rule>& rules, Effect effect, std::string_view text, std::string origin) {
  Rule rule{.effect = effect, .text = std::string(trim(text)), .origin = std::move(origin)};
  Result<> read = read_rule(rule);
  const auto* path = std::get_if<PathPattern>(&rule.specifier);
  if (read && path != nullptr && path->text.starts_with('!')) {
    read = add_exception(rules, rule);
  } else if (read) {
    rules.push_back(std::move(rule));
  }
  if (!read) {
    return malformed(fmt::format("the rule \"{}\" is malformed: {}",
                                 security::escape_invisible(head_of(text, 200)), read.error().message));
  }
  return {};
}

}  // namespace

Result<Rule> parse_rule(Effect effect, std::string_view text, std::string origin) {
  std::vector<Rule> rules;
  TRY(add_rule(rules, effect, text, std::move(origin)));
  return std::move(rules.front());
}

Result<RuleList> parse_rules(const PermissionSettings& settings, const std::string& origin) {
  auto rules = std::make_shared<std::vector<Rule>>();
  for (const auto& [effect, texts] :
       {std::pair(Effect::deny, &settings.deny), std::pair(Effect::ask, &settings.ask),
        std::pair(Effect::allow, &settings.allow)}) {
    for (std::size_t index = 0; index < texts->size(); ++index) {
      const Result<> added = index < max_rules_in_list
                                 ? add_rule(*rules, effect, (*texts)[index], origin)
                                 : malformed(fmt::format("a list has {} rules at most", max_rules_in_list));
      if (!added) {
        const std::string field = fmt::format("permissions.{}[{}]", name_of(effect), index);
        return fail(ErrorCode::validation_failed, fmt::format("`{}`: {}", field, added.error().message),
                    {{"field", field}});
      }
    }
  }
  return rules;
}

}  // namespace engine::permissions
