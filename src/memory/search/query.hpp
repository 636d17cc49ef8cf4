#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/described_json.hpp"
#include "memory/episodes.hpp"
#include "memory/fact.hpp"
#include "memory/people.hpp"

namespace engine::memory {

/// `vector` orders by cosine alone. It is for checking an embedder.
enum class SearchMode { hybrid, keyword, vector };

struct MemoryQuery {
  /// Any text at all.
  std::string text;
  /// The most hits wanted from each store. A store with 0 is not searched.
  std::size_t episodes = 0;
  std::size_t facts = 0;
  std::size_t people = 0;
  /// Facts as they stood then. Without it: those that have not ended, and those that held at a date in
  /// `text`.
  std::optional<Time> as_of;
  /// Leaves out this task's episodes.
  std::string except_task_id;
  SearchMode mode = SearchMode::hybrid;
  /// Only the items of this scope and the unscoped ones count.
  std::string scope;
  /// Gives each hit its `signals`.
  bool explain = false;
};

/// Why something was found.
struct Reasons {
  /// The query's words that it holds.
  std::vector<std::string> words;
  /// The share of the query's words, weighed by their rarity, that it or its neighbours hold. Unlike the
  /// score, this means the same for every query.
  double coverage = 0;
  /// The cosine of its embedding and the query's, if it has been embedded.
  std::optional<double> similarity;
  /// A message beside it matched.
  bool neighbour = false;
  /// The query names its speaker, or its date.
  bool speaker = false;
  bool date = false;
  /// How sure it is that the query calls for this memory, from 0 to 1. It means the same for every query.
  double relevance = 0;
};
BOOST_DESCRIBE_STRUCT(Reasons, (), (words, coverage, similarity, neighbour, speaker, date, relevance))

/// A part of a text, in bytes.
struct Passage {
  std::size_t begin = 0;
  std::size_t end = 0;

  bool operator==(const Passage&) const = default;
};

template <class Item>
struct Hit {
  Item item;
  /// Orders the hits of one store for one query.
  double score = 0;
  Reasons why;
  /// The part of its text that matches the query best, by keywords or by meaning.
  std::optional<Passage> passage;
  /// What the score was made from, by name, if the query asked.
  json::object signals;
};

/// Each list is best first.
struct SearchResults {
  std::vector<Hit<Episode>> episodes;
  std::vector<Hit<Fact>> facts;
  std::vector<Hit<Person>> people;
  /// Why meaning counted for less than it should, if it did: the embedder failed or was late, or the vectors
  /// are being rebuilt. Having no embedder is not degraded.
  std::optional<std::string> degraded;
};

}  // namespace engine::memory
