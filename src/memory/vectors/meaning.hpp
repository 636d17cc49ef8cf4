#pragma once

// How close the items of one store are to a query in meaning.
//
// A plain cosine says little. All texts of one model share a direction, and so do all messages of one person.
// So each search draws a sample of the store, adds the reference texts in case the store is small, and
// measures against that. Nothing is derived ahead of time, so a forgotten item leaves no trace in it.

#include <map>
#include <string>
#include <vector>

#include "memory/vectors/vector_index.hpp"

namespace engine::memory {

struct QueryWord {
  std::string text;
  std::string signs;
};

struct QueryVector {
  std::int64_t index;
  /// That of the index.
  double spread;
  Vector vector;
  /// Empty for an embedder without word vectors.
  std::vector<QueryWord> words;
};

/// An item's closest passage.
struct MeaningMatch {
  std::int64_t passage_key;
  Passage place;
  double cosine;
  /// The cosine once the sample's mean is subtracted from both vectors, in units of the model's spread. Among
  /// a few hundred unrelated texts the highest is about 2, for any model.
  double similarity;
};

class Meaning {
 public:
  /// For a query in the mode `vector`, there is no sample, and the similarity is the cosine.
  Meaning(brain::Database& database, const QueryVector& vector, const MemoryQuery& query, Store store);

  /// The similarities above 0 among the few hundred closest passages, in the order of their items' keys.
  [[nodiscard]] const std::vector<Scored>& nearest() const { return nearest_; }
  /// Null if the item has no vector.
  const MeaningMatch* match(ItemKey key);

  /// How similar the query is to the store as a whole. Subtracting the mean hides that from each item, which
  /// matters in a store that is all about one subject.
  [[nodiscard]] double store_similarity() const { return store_similarity_; }

  [[nodiscard]] const std::vector<QueryWord>& words() const { return vector_.words; }
  /// For each of `words`, by how much its closest word in the passage is closer than in a typical passage.
  [[nodiscard]] std::vector<double> word_matches(const MeaningMatch& match) const;

 private:
  void learn_background(std::span<const Section> sections);
  void compare(const PassageVector& passage);

  brain::Database& database_;
  const QueryVector& vector_;
  Vector mean_;
  Vector centred_query_;
  double scale_ = 1;
  double store_similarity_ = 0;
  std::vector<double> typical_word_matches_;
  std::map<ItemKey, MeaningMatch> matches_;
  std::vector<Scored> nearest_;
};

}  // namespace engine::memory
