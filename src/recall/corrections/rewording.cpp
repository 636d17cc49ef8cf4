#include "recall/corrections/rewording.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "memory/wording.hpp"

namespace engine::recall {
namespace {

constexpr double min_share_of_words = 0.5;

bool is_negated(std::string_view text) {
  // "t" is what is left of "n't".
  constexpr auto negations = std::to_array<std::string_view>({"no", "not", "never", "t"});
  return std::ranges::any_of(memory::placed_words(text), [&](const memory::PlacedWord& word) {
    return std::ranges::count(negations, word.text) > 0;
  });
}

std::string sentences_only_in(std::string_view text, std::string_view other) {
  const std::vector<std::string_view> sentences = memory::sentences_of(other);
  const std::set<std::string_view> shared(sentences.begin(), sentences.end());
  std::string own;
  for (const std::string_view sentence : memory::sentences_of(text)) {
    if (!shared.contains(sentence)) {
      own.append(sentence).append("\n");
    }
  }
  return own;
}

}  // namespace

Rewording::Rewording(std::string_view before, std::string_view after)
    : before_(before), after_(after), new_words_(memory::content_words(after)) {
  for (const std::string& word : memory::content_words(before)) {
    if (new_words_.erase(word) == 0) {
      lost_words_ += word + " ";
    }
  }
  // A statement that is turned into its opposite may keep all of its words.
  if (const std::string changed = sentences_only_in(before, after);
      lost_words_.empty() && is_negated(changed) != is_negated(sentences_only_in(after, before))) {
    lost_words_ = changed;
  }
}

bool Rewording::outdates(std::string_view text) const {
  return memory::support_for(lost_words_, text) > 0 &&
         (new_words_.empty() || !std::ranges::includes(memory::content_words(text), new_words_));
}

bool Rewording::is_repeated_by(std::string_view text) const {
  return outdates(text) && memory::support_for(before_, text) >= min_share_of_words;
}

bool Rewording::drops(std::string_view words) const {
  return memory::sentences_quoted(before_, words) && !memory::sentences_quoted(after_, words);
}

std::string with_words_replaced(std::string_view text, std::string_view old_words,
                                std::string_view new_words) {
  const std::vector<memory::PlacedWord> words = memory::placed_words(text);
  const std::vector<memory::PlacedWord> wanted = memory::placed_words(old_words);
  std::string replaced;
  std::size_t copied = 0;
  for (std::span<const memory::PlacedWord> rest = words;;) {
    const auto found =
        std::ranges::search(rest, wanted, {}, &memory::PlacedWord::text, &memory::PlacedWord::text);
    if (found.empty()) {
      return replaced.append(text.substr(copied));
    }
    // The pairs of characters in a script without spaces overlap.
    const std::size_t begin = std::max(copied, found.front().begin);
    replaced.append(text.substr(copied, begin - copied)).append(new_words);
    copied = found.back().end;
    rest = {found.end(), rest.end()};
  }
}

}  // namespace engine::recall
