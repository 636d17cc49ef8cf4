// Environment variables and git settings that make a program run something else.

#include <fmt/format.h>

#include "permissions/shell/rules/rules.hpp"

namespace engine::permissions::shell {
namespace {

/// Their value is a command, which is judged like any other. Git's settings are lower case.
constexpr NameList commands =
    "EDITOR VISUAL PAGER MANPAGER GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_PAGER PROMPT_COMMAND "
    "core.editor core.pager sequence.editor pager.*";

/// These can give any command another name.
constexpr NameList renamings = "alias.* BASH_FUNC_* GIT_CONFIG_PARAMETERS GIT_CONFIG_KEY_*";

/// These make a program load or run other code.
constexpr NameList hooks =
    "LD_PRELOAD LD_AUDIT DYLD_INSERT_LIBRARIES BASH_ENV LESSOPEN LESSCLOSE SSH_ASKPASS "
    "GIT_ASKPASS GIT_SSH GIT_SSH_COMMAND GIT_PROXY_COMMAND GIT_EXTERNAL_DIFF GIT_EXEC_PATH GIT_TEMPLATE_DIR "
    "GIT_CONFIG GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM "
    "core.hookspath core.fsmonitor core.sshcommand core.gitproxy core.askpass credential.*helper "
    "diff.external diff.*.command diff.*.textconv filter.*.* merge.*.driver *tool.*.cmd gpg.*program "
    "include.path includeif.*.path init.templatedir protocol.allow protocol.ext.allow remote.*pack "
    "uploadpack.*hook";

constexpr NameList switched_off = "/dev/null false true /bin/true /bin/false : cat";

/// Variables that cannot turn a reading program into one that writes.
constexpr NameList harmless_exports = "IFS LANG LC_* TZ TERM COLUMNS NO_COLOR";

void judge_override(Review& review, Shell& shell, std::string_view name, const Word& value) {
  if (value.text.empty() || listed(switched_off, value.text)) {
    return;
  }
  if (listed(commands, name)) {
    shell.run_script(value, {}, {.is_piped = true});
  } else if (listed(renamings, name)) {
    review.ask_about_hidden(fmt::format("sets {}, which has other code run", excerpt(name)));
  } else if (listed(hooks, name)) {
    review.ask(fmt::format("sets {}, which has other code run", excerpt(name)));
  }
}

}  // namespace

void judge_variable(Review& review, Shell& shell, std::string_view name, const Word& value) {
  const bool is_for_programs = ascii_lower(name) != name;
  if (is_for_programs && !listed(harmless_exports, name)) {
    review.may_change_things();
  }
  // The shell expands these again whenever it shows them.
  if (listed("PS0 PS1 PS4", name) && (value.text.contains("$(") || value.text.contains('`'))) {
    review.ask_about_hidden(runs_computed_text);
  }
  judge_override(review, shell, name, value);
}

void judge_git_setting(const Call& call, const Word& setting) {
  call.review.may_change_things();
  const std::size_t equals = setting.text.find('=');
  const Word name = setting.with_text(ascii_lower(setting.text.substr(0, equals)));
  if (!name.is_known()) {
    call.review.ask_about_hidden("gives git a setting that is only known once the command runs");
  } else if (equals != std::string::npos) {
    judge_override(call.review, call.shell, name.text, setting.from(equals + 1));
  }
}

}  // namespace engine::permissions::shell
