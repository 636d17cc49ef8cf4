#pragma once

// Orders the items of one store for one query, in three steps. The best matches by keyword and by meaning are
// offered to the store, which makes candidates of them. A rough score shortlists those. Each item of the
// shortlist then gets all of its signals, and the weights give its score and its relevance.

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "memory/search/evidence.hpp"
#include "memory/search/signals.hpp"
#include "memory/vectors/meaning.hpp"

namespace engine::memory {

/// An item whose matches count in part towards a hit. The hit's own item has a share of 1.
struct Contributor {
  ItemKey key;
  double share = 1;
};

struct Candidate {
  ItemKey key;
  std::vector<Contributor> contributors;
  /// The message before it, if that asks something.
  std::optional<ItemKey> question;
  /// Empty if it has none.
  std::string task_id;
  /// The store sets those that do not depend on the matches, such as the speaker.
  Signals signals;

  // `rank` sets these.
  double score = 0;
  double request_score = 0;
  Reasons why;
  std::optional<MeaningMatch> meaning;
};

class Ranker {
 public:
  /// `meaning` is null for a search by keyword. `all_items` counts those of every store that is searched.
  Ranker(const Evidence& evidence, Meaning* meaning, const RankingWeights& weights, SearchMode mode,
         std::int64_t all_items);

  [[nodiscard]] const Evidence& evidence() const { return evidence_; }

  /// Offers the best matches to `take`, which says whether it took one, until it has taken enough to choose
  /// `wanted` hits from.
  void offer_matches(std::size_t wanted, const std::function<bool(ItemKey)>& take) const;
  std::vector<Candidate> shortlist(std::vector<Candidate> candidates);
  /// Best first.
  std::vector<Candidate> rank(std::vector<Candidate> candidates);

 private:
  /// A number for each part of the query, such as each keyword. It is empty if nothing is known of the item.
  using Matches = std::vector<double>;

  const Matches& keyword_matches(ItemKey key);
  const Matches& word_matches(ItemKey key);
  const MeaningMatch* meaning_of(ItemKey key);
  void add_match_signals(std::vector<Candidate>& candidates);
  void describe_keywords(Candidate& candidate);
  void describe_meaning(Candidate& candidate);
  void add_scores(std::vector<Candidate>& candidates) const;

  const Evidence& evidence_;
  Meaning* meaning_;
  const RankingWeights& weights_;
  SearchMode mode_;
  std::int64_t all_items_;
  /// The worth of each word of the query that has a vector.
  std::vector<double> word_worths_;
  std::map<ItemKey, Matches> keyword_matches_;
  std::map<ItemKey, Matches> word_matches_;
};

}  // namespace engine::memory
