#pragma once

// How well each item of one store matches a query's keywords and dates. It needs no database.

#include <span>
#include <string>
#include <vector>

#include "memory/search/keyword_index.hpp"

namespace engine::memory {

/// A score for some items, in the order of their keys.
using Scores = std::vector<Scored>;

double score_in(const Scores& scores, ItemKey key);
Scores sum_of(const Scores& left, const Scores& right);

class Evidence {
 public:
  struct Keyword {
    std::string word;
    /// What an ordinary item that holds it once scores. A rare word is worth more.
    double worth;
    Scores scores;
  };

  explicit Evidence(KeywordTotals totals) : totals_(totals) {}

  /// Scores by BM25.
  void add_word(const Term& term, std::span<const Posting> exact, std::span<const Posting> near);
  void add_date(std::span<const Posting> on, std::span<const Posting> after);

  [[nodiscard]] std::int64_t items() const { return totals_.items; }
  [[nodiscard]] const std::vector<Keyword>& keywords() const { return keywords_; }
  /// Each item's score over all keywords.
  [[nodiscard]] const Scores& sums() const { return sums_; }
  /// What an item with every keyword would score.
  [[nodiscard]] double full_match() const { return full_match_; }
  /// A unit that suits this query's scores: between the best one and a full match. It is never 0.
  [[nodiscard]] double good_match() const;
  /// The worth of a word that this many items hold.
  [[nodiscard]] double rarity(std::size_t items) const;

  /// 1 for an item of the query's dates, and 0.5 for one of the week after them.
  [[nodiscard]] const Scores& dates() const { return dates_; }
  /// `score` with the item's date taken into account.
  [[nodiscard]] double dated(ItemKey key, double score) const;
  /// Every item that has a keyword or a date, scored on its own.
  [[nodiscard]] Scores candidates() const;

 private:
  [[nodiscard]] Scores bm25(std::span<const Posting> postings, double weight) const;

  KeywordTotals totals_;
  std::vector<Keyword> keywords_;
  Scores sums_;
  double full_match_ = 0;
  Scores dates_;
};

}  // namespace engine::memory
