#pragma once

#include <set>
#include <string>
#include <string_view>

namespace engine::recall {

/// A text before and after a correction. It tells which other texts still say what was corrected.
class Rewording {
 public:
  Rewording(std::string_view before, std::string_view after);

  /// Whether a text that is known to rest on the old one has a word that the correction took out, and does
  /// not have the new words beside it.
  [[nodiscard]] bool outdates(std::string_view text) const;
  /// The same for a text that only may rest on it, which must also have half of its words.
  [[nodiscard]] bool is_repeated_by(std::string_view text) const;
  /// Whether the old text has these words in a row, and the new one lacks them or turns them round.
  [[nodiscard]] bool drops(std::string_view words) const;

 private:
  std::string before_;
  std::string after_;
  std::string lost_words_;
  std::set<std::string> new_words_;
};

/// Replaces each run of whole words that equals `old_words`. Letter case counts only if some run has the
/// very same, so "Will will come" keeps its verb.
std::string with_words_replaced(std::string_view text, std::string_view old_words,
                                std::string_view new_words);

}  // namespace engine::recall
