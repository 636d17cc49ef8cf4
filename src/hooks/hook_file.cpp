#include "hooks/hook_file.hpp"

#include <algorithm>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/bytes.hpp"
#include "base/regex.hpp"
#include "catalog/custom_tool.hpp"
#include "catalog/spelling.hpp"
#include "permissions/shell/name_list.hpp"

namespace engine::hooks {
namespace {

using Words = std::vector<std::string>;

/// The Claude Agent SDK has these too. None of them can stop a call, so a file that has them still loads.
constexpr permissions::shell::NameList absent_events =
    "ConfigChange CwdChanged DirectoryAdded Elicitation ElicitationResult FileChanged InstructionsLoaded "
    "Interrupt "
    "MessageDisplay Notification PermissionDenied PostCompact PostModelSwitch PostToolBatch PreModelSwitch "
    "PreSkillShellCommand SessionEnd Setup StopFailure SubagentStart SubagentStop TaskCompleted TaskCreated "
    "TeammateIdle UserPromptExpansion WorktreeCreate WorktreeRemove";

bool comes_before_tool(HookEvent event) {
  return event == HookEvent::PreToolUse || event == HookEvent::PermissionRequest;
}

double default_seconds_of(HookEvent event) {
  if (comes_before_tool(event)) {
    return 60;
  }
  return event == HookEvent::UserPromptSubmit ? 30 : 600;
}

std::shared_ptr<const RE2> read_matcher(Fields& group) {
  static const RE2 list_of_names(R"([\w\- ,|]+)");
  static const RE2 separator(R"( *[,|] *)");
  std::string text(trim(group.string("matcher").value_or("")));
  if (text.empty() || text == "*") {
    return nullptr;
  }
  if (text.starts_with("Bash(")) {
    group.reject("matcher", "is matched against a tool's name alone: put a rule in the handler's `if`");
  }
  if (RE2::FullMatch(text, list_of_names)) {
    RE2::GlobalReplace(&text, separator, "|");
    text = fmt::format("^(?:{})$", text);
  }
  auto matcher = std::make_shared<RE2>(text, RE2::Quiet);
  if (!matcher->ok()) {
    group.reject("matcher", "is not a regular expression that RE2 takes: " + matcher->error());
  }
  return matcher;
}

class Reader {
 public:
  explicit Reader(const fs::path& folder) { file_.folder = folder; }

  Result<> add_event(Fields& events, std::string_view name) {
    const auto event = enum_named<HookEvent>(name);
    if (!event && permissions::shell::listed(absent_events, name)) {
      file_.warnings.push_back(
          fmt::format("hooks.json: the Engine has no {} event, so those hooks never run", name));
      return {};
    }
    if (!event) {
      events.reject(head_of(name, 100),
                    "is not one of: PreToolUse, PostToolUse, PostToolUseFailure, "
                    "PermissionRequest, UserPromptSubmit, Stop, SessionStart, PreCompact");
    }
    const json::array* groups = events.array(name);
    TRY(events.check());
    for (std::size_t index = 0; groups != nullptr && index < groups->size(); ++index) {
      TRY(add_group(*event, groups->at(index), fmt::format("{}[{}]", events.path_of(name), index)));
    }
    return {};
  }

  HookFile finish() {
    std::error_code unreadable;
    for (fs::directory_iterator entry(file_.folder, unreadable), end; entry != end;
         entry.increment(unreadable)) {
      // A hook may run the agent's code, such as its tests, and these can hold credentials.
      const std::string name = ascii_lower(entry->path().filename().native());
      if (name != "mcp.json" && !name.starts_with('.')) {
        file_.read_paths.push_back(entry->path());
      }
    }
    return std::move(file_);
  }

 private:
  Result<> add_group(HookEvent event, const json::value& given, const std::string& path) {
    Fields group(given, path);
    catalog::reject_misspellings(group, given, {"matcher", "hooks"});
    const auto matcher = read_matcher(group);
    const json::array* handlers = group.array("hooks");
    if (handlers == nullptr) {
      group.reject("hooks", "is required, as a list of handlers");
      return group.check();
    }
    TRY(group.check());
    for (std::size_t index = 0; index < handlers->size(); ++index) {
      Hook hook = TRY(read_hook(event, handlers->at(index), fmt::format("{}.hooks[{}]", path, index)));
      const bool has_subject = event != HookEvent::UserPromptSubmit && event != HookEvent::Stop;
      hook.matcher = has_subject ? matcher : nullptr;
      file_.hooks.push_back(std::move(hook));
    }
    return {};
  }

  Result<Hook> read_hook(HookEvent event, const json::value& given, std::string path) {
    Fields fields(given, std::move(path));
    catalog::reject_misspellings(fields, given,
                                 {"type", "command", "url", "headers", "timeout", "onFailure"});
    const std::chrono::duration<double> timeout(
        fields.number("timeout", 0.001, 1e7).value_or(default_seconds_of(event)));
    const auto on_failure = fields.one_of("onFailure", {"block", "continue"});
    Hook hook{.event = event,
              .id = to_hex(sha256(dump(given)).substr(0, 8)),
              .timeout = std::chrono::ceil<Duration>(timeout),
              .blocks_on_failure = on_failure ? on_failure == "block" : comes_before_tool(event),
              .only_observes = fields.flag("async").value_or(false)};
    fields.required_string("type");
    if (fields.one_of("type", {"command", "http"}) == "http") {
      read_http(fields, hook);
    } else {
      read_command(fields, hook);
    }
    if (const auto condition = fields.string("if")) {
      // Read as an ask rule, it takes in every call that it may mean.
      auto rule = permissions::parse_rule(permissions::Effect::ask, *condition, "hooks.json");
      if (!rule) {
        fields.reject("if", "is not usable: " + rule.error().message);
      }
      hook.condition = std::move(rule).value_or(permissions::Rule());
    }
    return fields.result(std::move(hook));
  }

  static void read_http(Fields& fields, Hook& hook) {
    const auto url = net::Url::parse_web(fields.required_string("url"));
    if (!url) {
      fields.reject("url", "must be an http or https URL, with no password");
      return;
    }
    HttpHandler http{*url, catalog::read_headers(fields),
                     fields.strings("allowedEnvVars").value_or(std::vector<std::string>())};
    static const RE2 without_braces(R"(\$([A-Za-z_]\w*))");
    for (auto& header : http.headers) {
      std::string value(string_at(http.headers, header.key()));
      RE2::GlobalReplace(&value, without_braces, R"(${\1})");
      header.value() = value;
    }
    hook.name = url->site();
    hook.handler = std::move(http);
  }

  void read_command(Fields& fields, Hook& hook) {
    const std::string command = fields.required_string("command");
    fields.one_of("shell", {"bash"});
    if (trim(command).empty() || command.contains('\0')) {
      fields.reject("command", "must not be blank, or hold a NUL character");
    }
    hook.name = head_of(trim(command), 100);
    const auto arguments = fields.strings("args");
    const std::string line = fmt::format("{} {}", command, fmt::join(arguments.value_or(Words()), " "));
    note_workspace_scripts(line);
    warn_of_unset_variables(line);
    if (!arguments) {
      hook.handler = CommandHandler{{"/bin/bash", "-c", "--", with_catalog_files(command), "bash"}};
      return;
    }
    // The shell only puts the two folders in. It never reads an argument as code.
    std::string script = "exec " + as_shell_word(command);
    for (const std::string& argument : *arguments) {
      script += " " + as_shell_word(argument);
    }
    hook.handler = CommandHandler{{"/bin/bash", "-c", "--", script, "bash"}};
  }

  [[nodiscard]] bool is_in_catalog(std::string_view name) const {
    std::error_code absent;
    return fs::is_regular_file(file_.folder / name, absent);
  }

  [[nodiscard]] std::string as_shell_word(std::string text) const {
    if (text.starts_with("./") && is_in_catalog(text)) {
      text.replace(0, 1, "${CLAUDE_PLUGIN_ROOT}");
    }
    boost::replace_all(text, "'", R"('\'')");
    for (const std::string_view name : {"${CLAUDE_PLUGIN_ROOT}", "${CLAUDE_PROJECT_DIR}"}) {
      boost::replace_all(text, name, fmt::format(R"('"{}"')", name));
    }
    return "'" + text + "'";
  }

  /// Points `./x` at the catalog if that has the file. A script that the command starts with goes there in
  /// any case, since the agent could otherwise write the missing one.
  std::string with_catalog_files(const std::string& command) {
    static const RE2 reference(R"re((?s)(|.*?[\s;&|(=<])(["']?)\./(\w[\w./@+-]*))re");
    static const RE2 start(R"(\s*((ba)?sh|python3?|node|uv run)?\s*)");
    re2::StringPiece rest(command);
    std::string result;
    std::string before;
    std::string quote;
    std::string name;
    while (RE2::Consume(&rest, reference, &before, &quote, &name)) {
      result += before;
      if (is_in_catalog(name) || RE2::FullMatch(result, start)) {
        result += fmt::format(R"("$CLAUDE_PLUGIN_ROOT"{}/{})", quote, name);
        warn_unless_in_catalog(name);
      } else {
        result += fmt::format("{}./{}", quote, name);
      }
    }
    return result.append(rest.data(), rest.size());
  }

  void warn_unless_in_catalog(std::string_view name) {
    if (!is_in_catalog(name)) {
      file_.warnings.push_back(fmt::format(
          "hooks.json: ./{0} is not beside that file, so its hook will fail. For one in the workspace, write "
          "\"$CLAUDE_PROJECT_DIR\"/{0}",
          name));
    }
  }

  void note_workspace_scripts(std::string line) {
    static const RE2 project(R"(\$\{?CLAUDE_PROJECT_DIR[^/\s]*/)");
    static const RE2 interpreted(
        R"((?:^|[\s;&|(])(?:(?:ba|z)?sh|source|python3?|node|bun|ruby|perl|tsx|uv run)\s+(?:-\S+\s+)*([\w.][\w./-]*))");
    static const RE2 executed(R"((?:^|[;&|(])\s*([\w.-]+/[\w./-]+))");
    // Package managers must go on writing these, and `./x` is in the catalog.
    static const RE2 not_a_script(R"((\.//)?(node_modules|\.?venv|vendor)/.*|\.\.?/\w.*|[^./]*|\.+/?)");
    // The doubled slash tells such a path from one in the catalog.
    RE2::GlobalReplace(&line, project, ".//");
    std::erase_if(line, [](char byte) { return byte == '"' || byte == '\''; });
    for (const RE2* form : {&interpreted, &executed}) {
      std::string path;
      for (re2::StringPiece rest(line); RE2::FindAndConsume(&rest, *form, &path);) {
        if (!RE2::FullMatch(path, not_a_script)) {
          file_.workspace_scripts.push_back(fs::path(path).lexically_normal());
        }
      }
    }
    // A guard may load the code beside it, and may keep its logs there.
    if (line.contains(".claude/hooks/")) {
      file_.workspace_scripts.emplace_back(".claude/hooks/**/*.{sh,bash,py,js,cjs,mjs,ts,rb}");
    }
  }

  void warn_of_unset_variables(const std::string& line) {
    static const RE2 variable(R"(\$\{?(CLAUDE_\w+))");
    std::string name;
    for (re2::StringPiece rest(line); RE2::FindAndConsume(&rest, variable, &name);) {
      if (name != "CLAUDE_PROJECT_DIR" && name != "CLAUDE_PLUGIN_ROOT") {
        file_.warnings.push_back(fmt::format(
            "hooks.json: the Engine does not set ${}; a hook's input is on standard input", name));
      }
    }
  }

  HookFile file_;
};

}  // namespace

bool Hook::matches(std::string_view subject) const {
  return !matcher || RE2::PartialMatch(for_re2(subject), *matcher);
}

Result<HookFile> read_hook_file(const json::object& hooks, const fs::path& folder) {
  if (hooks.empty()) {
    return HookFile();
  }
  const json::value content = hooks;
  Fields events(content, "hooks");
  Reader reader(folder);
  for (const auto& event : hooks) {
    TRY(reader.add_event(events, event.key()));
  }
  return reader.finish();
}

}  // namespace engine::hooks
