#pragma once

#include "permissions/shell/review.hpp"
#include "permissions/shell/rules/arguments.hpp"

namespace engine::permissions::shell {

/// Lets a rule judge the commands that a program itself runs.
class Shell {
 public:
  virtual void run_script(const Word& script, WordSpan arguments, const Stream& input) = 0;
  virtual Stream run_program(WordSpan words, const Stream& input) = 0;
  virtual void set_variable(std::string_view name, const Word& value) = 0;

 protected:
  ~Shell() = default;
};

/// One run of a program.
struct Call {
  Review& review;
  Shell& shell;
  /// Without its folder. A subcommand of git is a program of its own, such as `git-reset`.
  std::string program;
  /// Its arguments.
  WordSpan words;
  const Stream& input;
};

constexpr std::string_view runs_computed_text = "runs text that is only known once the command runs";
constexpr std::string_view is_fork_bomb = "starts processes without end";

/// Applies all rules to the program that `words` start with, and returns what is known of its output.
Stream judge_program(Review& review, Shell& shell, WordSpan words, const Stream& input);

/// Some variables name a program or code for other programs to run.
void judge_variable(Review& review, Shell& shell, std::string_view name, const Word& value);

/// The command throws away what `file` holds.
void judge_emptying(Review& review, const Word& file);

}  // namespace engine::permissions::shell
