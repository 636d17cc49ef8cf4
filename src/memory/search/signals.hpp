#pragma once

// What is known of how an item matches a query, as numbers, and the weights that turn them into a score.
// docs/internals/search.md explains each signal, and bench/memory/fit.py fits the weights.

#include <array>
#include <string_view>
#include <utility>

#include "base/enum_names.hpp"
#include "base/error.hpp"
#include "base/json.hpp"

namespace engine::memory {

// clang-format off
BOOST_DEFINE_ENUM_CLASS(RankSignal,
    keywords, keywords_nearby, keywords_asked, keywords_in_task,
    words, words_nearby, words_asked, words_in_task,
    similarity, similarity_nearby, similarity_asked, similarity_in_task,
    keyword_share, best_keyword, all_keywords, best_word,
    speaker, implied_speaker, date, week_after, asked_for_date,
    length, question, confidence, store_similarity, store_size, about_new_user, constant)
// clang-format on

/// A number for each signal: its value for an item, or its weight.
class Signals {
 public:
  double& operator[](RankSignal signal) { return numbers_.at(std::to_underlying(signal)); }
  double operator[](RankSignal signal) const { return numbers_.at(std::to_underlying(signal)); }

  [[nodiscard]] double weighed_by(const Signals& weights) const;
  /// Leaves out those that are 0.
  [[nodiscard]] json::object to_json() const;

 private:
  std::array<double, std::to_underlying(RankSignal::constant) + 1> numbers_{};
};

struct Weights {
  /// Orders the hits as answers to a question.
  Signals score;
  /// Orders them as things to bear in mind for a request.
  Signals request;
  /// Gives the log-odds that the query calls for a hit.
  Signals relevance;
};

/// The weights depend on what there is to match by.
struct RankingWeights {
  Weights keywords;
  Weights vectors;
  Weights word_vectors;
};

/// Reads the format of data/ranking.json. A signal that is left out has no weight.
Result<RankingWeights> parse_weights(std::string_view text);
const RankingWeights& stock_weights();

}  // namespace engine::memory
