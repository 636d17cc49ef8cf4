#include "permissions/shell/rules/rules.hpp"

namespace engine::permissions::shell {
namespace {

constexpr NameList system_folders = "/bin /sbin /usr/bin /usr/sbin /usr/local/bin";

/// Subcommands that the tables treat as programs of their own.
constexpr NameList nested_programs = "docker-compose podman-compose yarn-npm deno-eval";

/// Programs whose risk depends on more than their options.
struct Inspector {
  NameList programs;
  void (*judge)(const Call&);
};

constexpr Inspector inspectors[] = {
    {"rm unlink", judge_rm},
    {"chmod install", judge_mode},
    {"vi vim nvim ex", judge_editor},
    {"deno-eval", judge_code_operand},
    {"dd", judge_dd},
    {"tar bsdtar", judge_tar},
    {"kill", judge_kill},
    {"curl wget", judge_download},
    {"xargs parallel", judge_xargs},
    {"find", judge_find},
    {"fd fdfind", judge_fd},
    {"awk gawk mawk nawk", judge_awk},
    {"sed gsed", judge_sed},
    {"sqlite3 duckdb psql mysql mariadb mongo mongosh redis-cli clickhouse-client", judge_database_client},
    {"git-checkout", judge_git_checkout},
    {"git-push", judge_git_push},
    {"git-config", judge_git_config},
};

/// A computed name is acceptable only for a file of the project, as in a loop over test programs.
bool is_computed_program(const Review& review, const Word& program) {
  const Word name = program.file_name();
  if (program.is_output) {
    return true;
  }
  if (name.is_known() && (!name.is_pattern || name.text == "[")) {
    return false;
  }
  return !program.text.contains('/') || program.text.starts_with(any_text) ||
         !review.is_in_roots(review.resolve(program));
}

}  // namespace

Stream judge_program(Review& review, Shell& shell, WordSpan words, const Stream& input) {
  const Word& program = words.front();
  if (is_computed_program(review, program)) {
    review.ask_about_hidden("runs a program whose name is only known once the command runs");
    return {};
  }
  const Call call{review, shell, ascii_lower(program.file_name().text), words.subspan(1), input};
  if (program.text.contains('/') && !listed(system_folders, review.resolve(program).parent_path().native())) {
    review.may_change_things();
    review.reads(program);
    judge_executable(call, program);
  }
  if (call.program != program.file_name().text) {
    review.may_change_things();
  }
  return call.program == "git" ? judge_git(call) : judge_call(call);
}

Stream judge_call(const Call& call) {
  if (!call.words.empty() && listed(nested_programs, call.program + "-" + call.words.front().text)) {
    return judge_call({call.review, call.shell, call.program + "-" + call.words.front().text,
                       call.words.subspan(1), call.input});
  }
  judge_risky_uses(call);
  if (auto output = judge_wrapper(call)) {
    return std::move(*output);
  }
  if (judge_interpreter(call)) {
    return {};
  }
  if (const Inspector* inspector = row_for(inspectors, call.program)) {
    inspector->judge(call);
  }
  judge_file_access(call);
  return output_of(call);
}

}  // namespace engine::permissions::shell
