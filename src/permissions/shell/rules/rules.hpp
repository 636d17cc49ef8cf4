#pragma once

#include "permissions/shell/rules/call.hpp"

// The rules, by the file that holds them. `judge_program` applies them.
namespace engine::permissions::shell {

// wrappers.cpp

/// Judges the command that a wrapper such as `env` or `timeout` runs. Without a value, it is not a wrapper.
std::optional<Stream> judge_wrapper(const Call& call);

// for_each_file.cpp

void judge_xargs(const Call& call);
void judge_find(const Call& call);
void judge_fd(const Call& call);
/// What `find` prints, as one word for each folder and name that it looks for.
std::optional<Word> found_files(const Call& call);

// interpreters.cpp

/// Judges the code that a shell or another interpreter is given. False if the program is not one.
bool judge_interpreter(const Call& call);
/// Judges a file that is run directly, if the command itself wrote it.
void judge_executable(const Call& call, const Word& file);

// inline_code.cpp

void judge_inline_code(const Call& call, const Word& code);
void judge_code_operand(const Call& call);
void judge_editor(const Call& call);
void judge_awk(const Call& call);
void judge_sed(const Call& call);
void judge_database_client(const Call& call);

// file_access.cpp

/// The arguments of a call, read with the options that its program is known to have.
Arguments arguments_of(const Call& call);
/// Checks the files that a call reads and writes.
void judge_file_access(const Call& call);
/// Checks a word that may name a file in any of the usual ways: `FILE`, `key=FILE`, `@FILE`, `HOST:FILE`.
void judge_possible_path(Review& review, const Word& word);

// risky_uses.cpp

void judge_risky_uses(const Call& call);

// file_commands.cpp

void judge_rm(const Call& call);
void judge_mode(const Call& call);
void judge_dd(const Call& call);
void judge_tar(const Call& call);
void judge_kill(const Call& call);
void judge_download(const Call& call);

// git.cpp

/// Judges git's own options, then the subcommand.
Stream judge_git(const Call& call);
void judge_git_checkout(const Call& call);
void judge_git_push(const Call& call);
void judge_git_config(const Call& call);

// settings.cpp

/// Judges a setting that is given to one run of git.
void judge_git_setting(const Call& call, const Word& setting);

// outputs.cpp

Stream output_of(const Call& call);

// judge_program.cpp

/// The rules for a call whose program is known.
Stream judge_call(const Call& call);

}  // namespace engine::permissions::shell
