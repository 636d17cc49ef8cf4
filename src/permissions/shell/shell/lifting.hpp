#pragma once

#include <deque>
#include <expected>
#include <string>
#include <string_view>

namespace engine::permissions::shell {

/// A quotation, expansion or heredoc that was lifted out of a script.
struct Piece {
  enum class Kind {
    literal,    ///< `text` is the value
    quoted,     ///< double quotes, or the body of a heredoc that expands
    parameter,  ///< `text` is what stood in `${...}`
    command,    ///< `text` is the script in `$(...)` or backticks
    input_pipe,
    output_pipe,
    expression,  ///< arithmetic or a `[[` test
    silent,      ///< expands to nothing, though substitutions in it run
    here,        ///< after `<`: the rest of the word is the input itself, and not a file name
  };
  Kind kind = Kind::literal;
  /// Holds placeholders in turn, unless it is literal.
  std::string text;
  std::string_view source;
};

/// Bytes that the policy uses as marks, and that therefore cannot be judged in a command.
bool is_reserved_byte(char byte);

/// Replaces the parts of a script that tree-sitter-bash misreads with placeholders that it takes for plain
/// letters. What is left for the grammar is the structure: commands, redirects, lists, loops and functions.
class Pieces {
 public:
  static constexpr char opening = '\x04';
  static constexpr char closing = '\x05';

  /// The script with placeholders, without comments and line continuations; or what is wrong with it.
  std::expected<std::string, std::string> lift(std::string_view script);

  /// Removes the placeholder that `text` starts with, and returns its piece.
  const Piece& take(std::string_view& text) const;
  /// The start of `text` as it was written.
  [[nodiscard]] std::string spelling(std::string_view text) const;

  /// Stores a piece and returns its placeholder.
  std::string add(Piece piece);
  /// A copy of `text` that lives as long as the pieces do.
  std::string_view keep(std::string text);

 private:
  std::deque<Piece> pieces_;
  std::deque<std::string> sources_;
};

}  // namespace engine::permissions::shell
