// What a catalog says about an agent's powers: permission rules, hooks and front matter.

#include <boost/mp11/algorithm.hpp>

#include "base/text.hpp"
#include "catalog/agent_file.hpp"
#include "catalog/markdown_code.hpp"
#include "hooks/call_spelling.hpp"
#include "hooks/hook_reply.hpp"
#include "permissions/matching.hpp"
#include "targets.hpp"

namespace engine::fuzz {
namespace {

using permissions::Effect;
using permissions::Match;
using permissions::Rule;

/// `subject` is tried as a command, a tool's name and a path.
void compare_rules(const Rule& allowing, const Rule& denying, const std::string& subject) {
  const permissions::RulePlaces places{.roots = {"/work"}, .homes = {"/home/agent"}, .cwd = "/work/src"};
  const auto command = std::make_shared<permissions::CommandVerdict>(permissions::check_command(
      subject, {.working_directory = places.cwd, .roots = places.roots, .home = places.homes.front()}));
  const json::object input{{"command", subject}};
  const Match found = permissions::restricts(denying, {"bash", "bash", input, {.command = command}}, places);
  if (const auto* pattern = std::get_if<permissions::CommandPattern>(&allowing.specifier)) {
    for (const permissions::Invocation& invocation : command->invocations) {
      require(!pattern->covers(invocation) || found == Match::yes, "a command that is allowed can be denied");
    }
  }
  require(
      !permissions::names_whole_tool(allowing, subject) || permissions::names_whole_tool(denying, subject),
      "a tool that is allowed can be denied");
  const fs::path path = (places.cwd / subject).lexically_normal();
  const auto names_it = [&](const Rule& rule) {
    return permissions::names_path(rule, path, permissions::PathAccess::read, places);
  };
  require(!names_it(allowing) || names_it(denying), "a path that is allowed can be denied");
}

void read_hook_output(const hooks::Hook& hook, const std::string& output) {
  const auto verdict_of = [&](std::string text, bool blocks) {
    return hooks::read_reply(hook, hooks::HookReply{.output = std::move(text), .blocks = blocks}).verdict;
  };
  const Verdict verdict = verdict_of("\n" + output, false);
  require(verdict_of(output, true).objects(), "exit code 2 objects, whatever is printed");
  require(verdict_of("\uFEFF\r\n" + output + "\r\n", false).decision == verdict.decision,
          "a BOM and blank lines change no decision");
  require(is_valid_utf8(verdict.reason + verdict.context), "a verdict is valid UTF-8");
  require(verdict.decision != HookDecision::allow || output.contains('{'), "only JSON allows a call");

  const json::value printed = parse_json("\n" + output).value_or(nullptr);
  const json::object& members = object_or_empty(printed);
  const bool denies = string_at(object_at(members, "hookSpecificOutput"), "permissionDecision") == "deny";
  if (string_at(members, "decision") == "block" || (denies && hook.event == HookEvent::PreToolUse)) {
    require(verdict.objects(), "nothing that stands beside a denial undoes it");
  }
  if (verdict.input) {
    const json::object input{{"path", "a"}, {"edits", json::array{json::object{{"old_text", "b"}}}}};
    const permissions::Targets targets;
    const permissions::Call call{"edit_file", "edit_file", input, targets};
    const json::object updated = hooks::input_from(hooks::for_next_hook(*verdict.input, call), call);
    require(!updated.contains("file_path"), "a tool gets its own spelling of an edited input");
  }
}

void read_hook_definitions(const json::object& events) {
  const auto file = hooks::read_hook_file(events, "/nonexistent");
  if (!file) {
    return;
  }
  std::size_t handlers = 0;
  for (const json::value& group : array_at(events, "PreToolUse")) {
    handlers += array_at(group.as_object(), "hooks").size();
  }
  require(
      std::cmp_equal(std::ranges::count(file->hooks, HookEvent::PreToolUse, &hooks::Hook::event), handlers),
      "a file that loads has lost no guard");
}

}  // namespace

/// A rule on the first line, and then what it is matched against.
void rules(std::string_view input) {
  const std::string text = to_valid_utf8(input);
  const std::size_t end = std::min(text.find('\n'), text.size());
  const std::string subject = text.substr(std::min(end + 1, text.size()));
  require(permissions::CommandPattern(permissions::CommandPattern::escaped(subject)).is_exactly(subject),
          "a remembered answer names its own line");

  const auto denying = permissions::parse_rule(Effect::deny, text.substr(0, end), "fuzz");
  const auto allowing = permissions::parse_rule(Effect::allow, text.substr(0, end), "fuzz");
  if (!denying) {
    require(!allowing && is_valid_utf8(denying.error().message), "a malformed rule allows nothing");
    return;
  }
  require(permissions::parse_rule(Effect::deny, denying->text, "").has_value(), "a stored rule reads again");
  // A rule that can only deny is still matched, against itself.
  compare_rules(allowing.value_or(*denying), *denying, subject);
}

/// What a hook prints, and the events of a hooks.json.
void hook_texts(std::string_view input) {
  using Events = boost::describe::describe_enumerators<HookEvent>;
  boost::mp11::mp_for_each<Events>([&](auto event) {
    read_hook_output({.event = event.value, .blocks_on_failure = true}, to_valid_utf8(input));
  });
  read_hook_definitions(object_or_empty(parse_json(input).value_or(nullptr)));
}

/// A whole file, and also the fields alone.
void front_matter(std::string_view input) {
  const std::string text = to_valid_utf8(input);
  const auto agent = catalog::parse_agent_file("agent.md", text).agent;
  require(agent || is_valid_utf8(agent.error().message), "an error is valid UTF-8");
  const bool has_colours = text.contains('\033');
  require(!agent || has_colours || trim(text).ends_with(agent->system_prompt),
          "the prompt is the file's end");

  if (!has_colours && !text.contains("---")) {
    const std::string file = "---\n" + text + "\ndisallowedTools: Probe\n---\nThe prompt.";
    const auto restricted = catalog::parse_agent_file("agent.md", file).agent;
    require(!restricted || std::ranges::count(restricted->permissions.deny, "Probe") > 0,
            "no field swallows the restriction after it");
  }

  const char* position = text.data();
  for (const std::string_view code : catalog::code_in(text)) {
    require(position <= code.data() && code.end() <= text.data() + text.size(), "code is found in order");
    position = code.end();
  }
}

}  // namespace engine::fuzz
