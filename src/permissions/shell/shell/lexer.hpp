#pragma once

#include <vector>

#include "permissions/shell/shell/lifting.hpp"

namespace engine::permissions::shell {

/// The single pass behind `Pieces::lift`. Each method consumes source text and returns what replaces it.
class Lexer {
 public:
  /// `problem` receives the first thing that is wrong with `source`.
  Lexer(Pieces& pieces, std::string_view source, std::string& problem, int depth)
      : pieces_(pieces), rest_(source), problem_(problem), depth_(depth) {}

  std::string script() { return commands(false); }

 private:
  struct Heredoc {
    std::string delimiter;
    bool expands = true;
    bool strips_tabs = false;
    /// Where the body's placeholder belongs in the output.
    std::size_t offset = 0;
  };
  /// One script, or one substitution inside it.
  struct Frame {
    std::string output;
    std::vector<Heredoc> heredocs;
    std::string previous_word;
    bool at_command = true;
    int open_parentheses = 0;
    int open_cases = 0;
    /// How many words ago the keyword `for` came.
    int words_since_for = 0;
    /// The pipes, redirects and parentheses of the current statement.
    int operators = 0;

    /// The current command starts with an assignment, and has a redirect.
    bool assigns = false;
    bool redirects = false;
    bool in_array = false;

    /// Whether a line break here ends a command that could have had more words.
    [[nodiscard]] bool is_inside_command() const;
    void note_word(const std::string& text, bool is_timing);
  };

  std::string commands(bool until_parenthesis);
  void token(Frame& frame);
  void punctuation(Frame& frame);
  void redirect(Frame& frame, std::string_view text);
  void separator(Frame& frame, char mark);
  void end_command(Frame& frame);
  void count_operator(Frame& frame);
  void word(Frame& frame);
  /// `groups_are_patterns` reads `!(a|b)` and its like as part of the word.
  std::string word_text(bool groups_are_patterns = false);
  void heredoc_start(Frame& frame);
  void heredoc_bodies(Frame& frame);
  std::string heredoc_body(const Heredoc& heredoc);

  /// One character, quotation or expansion.
  std::string part(bool in_quotes);
  std::string dollar(bool in_quotes);
  std::string backticks(bool in_quotes);
  std::string escape(bool in_quotes);
  /// The parts up to `closer`, which is consumed. An empty one stands for the end of the source.
  std::string parts_until(std::string_view closer, bool in_quotes);
  std::string arithmetic();
  std::string test_expression();
  /// Consumes `((` if it opens arithmetic, and not two subshells.
  bool skip_arithmetic_start();

  std::string_view take(std::size_t bytes);
  bool skip(std::string_view prefix);
  /// The placeholder for a piece whose source runs from `start` to here.
  std::string lifted(Piece::Kind kind, std::string text, const char* start);
  void fail(std::string_view problem);

  Pieces& pieces_;
  std::string_view rest_;
  std::string& problem_;
  int depth_;
};

}  // namespace engine::permissions::shell
