#include <re2/re2.h>

#include "permissions/shell/rules/rules.hpp"

namespace engine::permissions::shell {
namespace {

/// Settings that can be stored without changing what git runs, or where it connects.
constexpr NameList plain_settings =
    "user.name user.email init.defaultbranch color.* advice.* pull.* push.default push.autosetupremote "
    "core.autocrlf core.eol core.filemode core.ignorecase core.quotepath commit.gpgsign fetch.prune "
    "merge.conflictstyle merge.ff rebase.* rerere.* log.* status.* diff.algorithm diff.renames";

/// Forms that only list, of subcommands that otherwise change things.
constexpr NameList listings =
    "branch|branch -a|branch -r|branch -v|branch -vv|branch --list|branch --show-current|tag|tag -l|remote|"
    "remote -v|stash list|worktree list|reflog";

/// Git takes such an operand for a file when no branch has that name.
bool looks_like_file(const Word& word) {
  static const RE2 file(
      R"(\.\.?|\.\.?/.*|:/?.*|.*/|.*\*.*|(.*/)?(\.\w+|Makefile|Dockerfile)|.*[^.]\.[a-zA-Z]\w{0,4})");
  static const RE2 version(R"(.*\d\.(x|rc\d*|dev\d*))");
  return RE2::FullMatch(word.text, file) && !RE2::FullMatch(word.text, version);
}

}  // namespace

Stream judge_git(const Call& call) {
  const Arguments arguments(call.words, "-C -c --git-dir --work-tree --namespace --config-env",
                            Arguments::Order::options_first);
  for (const Word& setting : arguments.values("-c --config-env")) {
    judge_git_setting(call, setting);
  }
  if (!arguments.values("--exec-path").empty()) {
    call.review.ask("has other programs run in place of git's own");
  }
  if (arguments.operands.empty() || listed(listings, joined(arguments.operands).text, '|')) {
    return {};
  }
  const Word& subcommand = arguments.operands.front();
  if (!subcommand.is_known() || subcommand.is_pattern || subcommand.is_output) {
    call.review.ask("runs a git command that is only known once the command runs");
  }
  const fs::path directory = call.review.directory;
  for (const Word& folder : arguments.values("-C")) {
    if (call.review.spend(call.review.directory.native().size())) {
      call.review.directory = call.review.resolve(folder);
    }
  }
  const Call inner{call.review, call.shell, "git-" + subcommand.text, WordSpan(arguments.operands).subspan(1),
                   call.input};
  if (subcommand.text == "clone") {
    for (const Word& setting : Arguments(inner.words, "-c --config").values("-c --config")) {
      judge_git_setting(call, setting);
    }
  }
  Stream output = judge_call(inner);
  call.review.directory = directory;
  return output;
}

void judge_git_checkout(const Call& call) {
  const Arguments arguments = arguments_of(call);
  if (arguments.has("-b -B --orphan")) {
    return;
  }
  const std::size_t count = arguments.operands.size();
  if (count > 1 || arguments.dashes.value_or(count) < count ||
      std::ranges::any_of(arguments.operands, looks_like_file)) {
    call.review.ask("discards changes to files that are not committed");
  }
}

void judge_git_push(const Call& call) {
  for (const Word& refspec : arguments_of(call).operands) {
    if (listed("+* :*", refspec.text)) {
      call.review.ask("overwrites or deletes history on the remote");
    }
  }
}

void judge_git_config(const Call& call) {
  const Arguments arguments(call.words, "-f --file --type --default");
  for (const Word& file : arguments.values("-f --file")) {
    call.review.reads(file);
  }
  const bool has_verb = listed("set unset edit rename-section remove-section", arguments.operand(0));
  const bool reads = arguments.has("--get --get-all --get-regexp --get-urlmatch -l --list") ||
                     listed("get list", arguments.operand(0));
  const bool writes = has_verb || arguments.operands.size() > 1 ||
                      arguments.has("--unset --unset-all -e --edit --remove-section");
  if (reads || !writes) {
    return;
  }
  if (arguments.has("--global --system")) {
    call.review.ask("changes git's configuration for every repository");
  } else if (!listed(plain_settings, ascii_lower(arguments.operand(has_verb ? 1 : 0)))) {
    call.review.ask("changes a setting that can affect what git later runs or where it connects");
  }
}

}  // namespace engine::permissions::shell
