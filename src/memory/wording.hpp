#pragma once

// Compares texts by their words, without letter case, accents or punctuation.

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace engine::memory {

struct PlacedWord {
  /// As `words_of` gives it. In a script without spaces, each pair of characters counts as a word.
  std::string text;
  std::size_t begin = 0;
  std::size_t end = 0;
};

std::vector<PlacedWord> placed_words(std::string_view text);

/// Without stop words.
std::set<std::string> content_words(std::string_view text);

/// The share of the claim's content words that `evidence` holds in some form. 0 if the claim has none.
double support_for(std::string_view claim, std::string_view evidence);

/// The whole sentences of `message` that hold `quotation`, if it is there.
std::optional<std::string> sentences_quoted(std::string_view message, std::string_view quotation);

/// Each with its closing mark, and without the white space around it. The end of a line ends a sentence too.
std::vector<std::string_view> sentences_of(std::string_view text);

}  // namespace engine::memory
