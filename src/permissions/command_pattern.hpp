#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "permissions/shell/command_policy.hpp"

namespace engine::permissions {

/// The part of `Bash(git push *)` in parentheses.
class CommandPattern {
 public:
  enum class Match { no, possibly, yes };

  /// `*` stands for any text, and a backslash keeps the `*`, parenthesis or backslash after it plain.
  explicit CommandPattern(std::string_view text);

  /// For allow rules, which take a command only as it is spelled.
  [[nodiscard]] bool covers(const Invocation& invocation) const;
  [[nodiscard]] bool is_exactly(std::string_view line) const { return line == exact_text_; }

  /// For ask and deny rules, which also see through a program's folder and its leading options. `possibly`
  /// means that it depends on text which is only known once the command runs.
  [[nodiscard]] Match find_in(const CommandVerdict& command) const;

  /// The pattern for exactly that line.
  static std::string escaped(std::string_view line);

 private:
  /// The plain texts between the wildcards.
  using Pieces = std::vector<std::string>;

  [[nodiscard]] bool matches(std::string_view text) const;
  [[nodiscard]] Match match_invocation(const Invocation& invocation) const;
  [[nodiscard]] Match match_after_options(const shell::Words& words) const;
  [[nodiscard]] Match match_words(shell::Words words) const;

  std::vector<Pieces> readings_;
  /// The words before the first wildcard.
  std::vector<std::string> leading_words_;
  /// Empty if there is a wildcard.
  std::string exact_text_;
};

}  // namespace engine::permissions
