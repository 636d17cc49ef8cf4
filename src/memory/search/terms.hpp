#pragma once

// Both sides of the keyword index: what an item is filed under, and what a query looks for. Every FTS5
// expression is made here, from quoted words, so user text is never read as query syntax.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"
#include "memory/search/dates.hpp"

namespace engine::memory {

struct IndexedTerms {
  /// Separated by spaces.
  std::string text;
  std::size_t length = 0;
};

/// Text without spaces is filed under each character and each pair of characters, and a word that may not be
/// English also under its stems. If this changes, raise the format of file_search's index, and let a
/// migration set `reindex_from`.
IndexedTerms indexed_terms(std::string_view text, std::string_view speaker, std::optional<Time> said_at);

/// The share of `indexed_terms` that comes from the text alone, which is nearly all of its work.
struct TextTerms {
  IndexedTerms words;
  std::string stems;
};
TextTerms text_terms(std::string_view text);
IndexedTerms with_speaker_and_day(const TextTerms& of_text, std::string_view speaker,
                                  std::optional<Time> said_at);

/// One thing that a query asks for.
struct Term {
  std::string word;
  std::string exact;
  /// What counts for less: words that share a stem or begin alike, or the days after a date. May be empty.
  std::string near;
  double weight = 1;
};

struct QueryTerms {
  std::vector<Term> words;
  std::vector<Period> periods;
  /// Finds the episodes of those periods, if there are any.
  std::optional<Term> date;
};

/// Drops stop words unless there is nothing else. Of a long query, only the start and end count.
QueryTerms query_terms(std::string_view query, Time now);

/// The same for a search in which a date is words like any others.
std::vector<Term> word_terms(std::string_view query);

/// Finds the episodes whose speaker has this word in their name.
std::string speaker_expression(std::string_view word);

}  // namespace engine::memory
