#pragma once

// Ranking's arithmetic, with no database.

#include <span>
#include <string>
#include <vector>

#include "memory/search/keyword_index.hpp"
#include "memory/search/query.hpp"

namespace engine::memory {

/// A score for some items, in the order of their keys.
using Scores = std::vector<Scored>;

double score_in(const Scores& scores, ItemKey key);

/// The cosine of an unrelated item, given the closest ones, highest first, of which `count` were asked for.
/// Models differ in what a cosine means, so the last of them is taken as that level.
double unrelated_level(const Scores& closest, std::size_t count);

/// An item whose matches count in part towards a hit. The hit's own item has a share of 1.
struct Contributor {
  ItemKey key;
  double share = 1;
};

struct Rating {
  double score = 0;
  Reasons why;
};

/// How well each item of one store matches each part of a query.
class Evidence {
 public:
  explicit Evidence(KeywordTotals totals) : totals_(totals) {}

  /// Scores by BM25.
  void add_word(const Term& term, std::span<const Posting> exact, std::span<const Posting> near);
  /// Call it after the last word. `closest` holds cosines; `floor` is the cosine of an unrelated item.
  void add_meaning(Scores closest, double floor);
  void add_date(std::span<const Posting> on, std::span<const Posting> after);

  /// Every item with any evidence, scored on its own.
  [[nodiscard]] Scores candidates() const;
  /// Each word, and the meaning, counts once: for the contributor that scores best on it.
  [[nodiscard]] Rating rate(std::span<const Contributor> contributors) const;
  /// `score` with the item's date taken into account.
  [[nodiscard]] double dated(ItemKey key, double score) const;
  [[nodiscard]] bool is_dated(ItemKey key) const { return score_in(date_, key) > 0; }

 private:
  struct QueryPart {
    /// Empty for the meaning.
    std::string word;
    double rarity;
    Scores scores;
  };

  [[nodiscard]] double rarity(std::size_t items) const;
  [[nodiscard]] Scores bm25(std::span<const Posting> postings, double weight) const;
  [[nodiscard]] Scores summed() const;

  KeywordTotals totals_;
  std::vector<QueryPart> parts_;
  /// What an item with every word would score.
  double full_match_ = 0;
  Scores similarities_;
  Scores date_;
};

}  // namespace engine::memory
