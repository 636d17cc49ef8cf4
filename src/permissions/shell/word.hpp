#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace engine::permissions::shell {

/// Bytes that stand, inside a word, for a part that only running the command would reveal.
constexpr char any_text = '\x01';
constexpr char any_listed_name = '\x02';  ///< each name that `find` or `xargs` supplies
constexpr char any_number = '\x03';

/// One argument as the program receives it, as far as the command's text tells.
struct Word {
  std::string text;
  /// The shell replaces it with the names of the files that it matches.
  bool is_pattern = false;
  /// It holds what a program printed.
  bool is_output = false;

  [[nodiscard]] bool is_known() const;
  /// No part of it is known, so it may be an option or any name.
  [[nodiscard]] bool is_opaque() const;
  [[nodiscard]] Word with_text(std::string_view other) const;
  [[nodiscard]] Word from(std::size_t offset) const {
    return with_text(std::string_view(text).substr(offset));
  }
  /// What follows the last slash.
  [[nodiscard]] Word file_name() const { return from(text.rfind('/') + 1); }
};
using Words = std::vector<Word>;
using WordSpan = std::span<const Word>;

Word unknown_word(char kind = any_text);
Word joined(WordSpan words, char separator = ' ');
/// Shell text that expands to `words` again.
std::string quoted(WordSpan words);
/// The pieces between white space.
Words fields_of(const Word& word);

/// What flows into or out of a program.
struct Stream {
  std::optional<Word> text;
  /// The file that it is redirected from.
  std::optional<Word> file;
  bool is_piped = false;
  /// It was downloaded or decoded, so nobody has seen it.
  bool is_fetched = false;
};

/// The name that a process substitution expands to.
constexpr std::string_view substituted_pipe = "/dev/fd/63";

}  // namespace engine::permissions::shell
