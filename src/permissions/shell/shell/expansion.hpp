#pragma once

#include <functional>

#include "permissions/shell/review.hpp"
#include "permissions/shell/shell/lifting.hpp"
#include "permissions/shell/shell/variables.hpp"

namespace engine::permissions::shell {

/// Expands the words of one command as bash would, leaving marks for what is unknown. When a variable has
/// several possible values, the command is expanded in as many rounds, so that each value is judged.
class Expansion {
 public:
  /// Judges a command or process substitution, and returns what it prints. Called once for each.
  using Substitute = std::function<Word(const Piece&)>;

  Expansion(Review& review, const Pieces& pieces, const Variables& variables, Substitute substitute)
      : review_(review), pieces_(pieces), variables_(variables), substitute_(std::move(substitute)) {}

  /// The arguments that `word` becomes.
  Words arguments(std::string_view word);
  /// The same without braces, splitting or patterns, as in an assignment.
  Word value(std::string_view word);
  /// What the variable `name` holds so far.
  Words elements(std::string_view name) { return variable(name).value_or(Words{}); }

  /// Moves on to the next choice of values. False when all have been seen.
  bool next_round();

 private:
  /// Words under construction. The last is open when more text may join it.
  struct Fields {
    Words words;
    bool is_open = false;

    void append(const Word& part);
  };

  void expand(std::string_view text, bool in_quotes, Fields& fields);
  void expand_piece(const Piece& piece, bool in_quotes, Fields& fields);
  void append_split(const Word& word, Fields& fields);
  Words parameter(std::string_view text);
  std::optional<Words> variable(std::string_view name);
  Word home_prefix(std::string_view& word);

  Review& review_;
  const Pieces& pieces_;
  const Variables& variables_;
  Substitute substitute_;
  std::map<const Piece*, Word> substituted_;
  std::size_t round_ = 0;
  std::size_t rounds_ = 1;
};

}  // namespace engine::permissions::shell
