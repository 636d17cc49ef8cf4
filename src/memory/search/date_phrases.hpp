#pragma once

// Finds the phrases of data/date-phrases.txt among a query's words.

#include <optional>
#include <span>
#include <vector>

#include "base/enum_names.hpp"
#include "memory/search/languages.hpp"

namespace engine::memory {

/// The first four count back from today. `before` and `after` mark a lone month or year as a date, and `link`
/// may stand between the parts of one.
BOOST_DEFINE_ENUM_CLASS(PhraseKind, days, weeks, months, years, weekday, month, short_month, number, before,
                        after, link)

struct DatePhrase {
  PhraseKind kind;
  /// How many units back, or the number of the month or the weekday.
  int value = 0;
  /// In words.
  std::size_t length = 0;
  LanguageSet language;
  /// The query may well be in its language.
  bool is_likely = false;
  /// It has another ending than in the table.
  bool is_inflected = false;
};

/// Every phrase with which `words` start, the longest first. In a script without spaces, the phrase's last
/// word may be only the start of a run.
std::vector<DatePhrase> phrases_at(std::span<const Word> words, const TextLanguages& query);

/// The number that a word spells in digits of any script, if it lies in this range.
std::optional<int> number_in(std::string_view word, int min, int max);

}  // namespace engine::memory
