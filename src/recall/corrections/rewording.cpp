#include "recall/corrections/rewording.hpp"

#include <algorithm>
#include <optional>
#include <span>

#include "memory/own_words.hpp"
#include "memory/wording.hpp"

namespace engine::recall {
namespace {

constexpr double min_share_of_words = 0.5;

/// Words that turn a clause round without changing its other words, and that mean little else in any of these
/// languages. "t" is what is left of "n't".
constexpr std::string_view negations =
    "no not never t nicht nie niemals kein keine keinen keinem keiner ne pas jamais non nunca não nem niet "
    "geen "
    "nooit inte aldrig ikke aldri değil tidak bukan не нет никогда δεν नहीं لا ليس لست لم 안";

/// The first clause with such a word.
std::optional<std::string> negated_clause(std::string_view text) {
  const std::vector<memory::PlacedWord> words = memory::placed_words(text);
  const std::vector<memory::PlacedWord> known = memory::placed_words(negations);
  const auto found =
      std::ranges::find_first_of(words, known, {}, &memory::PlacedWord::text, &memory::PlacedWord::text);
  if (found == words.end()) {
    return std::nullopt;
  }
  return memory::own_clauses(text, found->text).value_or(std::string(text));
}

/// Whether the clause that holds these words is negated.
bool denies(std::string_view text, std::string_view words) {
  return negated_clause(memory::own_clauses(text, words).value_or("")).has_value();
}

/// Where `text` has the words of `wanted` in a row, with the signs before and after them that both have, as
/// in "$5" or "C++".
std::vector<std::string_view> occurrences_of(std::string_view wanted, std::string_view text) {
  const std::vector<memory::PlacedWord> words = memory::placed_words(text);
  const std::vector<memory::PlacedWord> sought = memory::placed_words(wanted);
  std::vector<std::string_view> occurrences;
  std::size_t end = 0;
  for (std::span<const memory::PlacedWord> rest = words;;) {
    const auto found =
        std::ranges::search(rest, sought, {}, &memory::PlacedWord::text, &memory::PlacedWord::text);
    if (found.empty()) {
      return occurrences;
    }
    const std::string_view lead = wanted.substr(0, sought.front().begin);
    const std::string_view trail = wanted.substr(sought.back().end);
    const bool has_lead = text.substr(0, found.front().begin).ends_with(lead);
    const bool has_trail = text.substr(found.back().end).starts_with(trail);
    // The pairs of characters in a script without spaces overlap.
    const std::size_t begin = std::max(end, found.front().begin - (has_lead ? lead.size() : 0));
    end = found.back().end + (has_trail ? trail.size() : 0);
    occurrences.push_back(text.substr(begin, end - begin));
    rest = {found.end(), rest.end()};
  }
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
  const auto old_denial = negated_clause(sentences_only_in(before, after));
  const auto new_denial = negated_clause(sentences_only_in(after, before));
  if (lost_words_.empty() && old_denial.has_value() != new_denial.has_value()) {
    lost_words_ = old_denial.value_or("") + new_denial.value_or("");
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
  return memory::sentences_quoted(before_, words) &&
         (!memory::sentences_quoted(after_, words) || denies(before_, words) != denies(after_, words));
}

std::string with_words_replaced(std::string_view text, std::string_view old_words,
                                std::string_view new_words) {
  // A text may have the full name already, and must not get "Ana Silva Silva".
  if (new_words.contains(old_words) && memory::sentences_quoted(text, new_words) &&
      !memory::sentences_quoted(old_words, new_words)) {
    return std::string(text);
  }
  std::vector<std::string_view> occurrences = occurrences_of(old_words, text);
  if (std::ranges::count(occurrences, old_words) > 0) {
    std::erase_if(occurrences, [&](std::string_view found) { return found != old_words; });
  }
  std::string replaced;
  std::size_t copied = 0;
  for (const std::string_view found : occurrences) {
    const auto begin = static_cast<std::size_t>(found.data() - text.data());
    replaced.append(text.substr(copied, begin - copied)).append(new_words);
    copied = begin + found.size();
  }
  return replaced.append(text.substr(copied));
}

}  // namespace engine::recall
