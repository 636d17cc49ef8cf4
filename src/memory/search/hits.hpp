#pragma once

// What each store makes of a ranker's matches. Only what the query may see comes out.

#include <set>

#include "memory/search/ranker.hpp"

namespace engine::memory {

/// What a query says of the items that it wants, beside its keywords.
struct QueryHints {
  /// The query's words that are in a speaker's name.
  std::set<std::string> speakers;
  /// It says "I" or "my", and so means the speaker or subject `user`.
  bool is_in_first_person = false;
  /// It asks about its date, and does not only mention it, as "how are you today?" does.
  bool asks_for_date = false;
};

/// A message is also found by the two on either side of it, and by the best match in its task.
std::vector<Hit<Episode>> episode_hits(brain::Database& database, Ranker& ranker, const MemoryQuery& query,
                                       const QueryHints& hints);

/// Confidence counts, and so does having held in one of `periods`.
std::vector<Hit<Fact>> fact_hits(brain::Database& database, Ranker& ranker, const MemoryQuery& query,
                                 const QueryHints& hints, const std::vector<Period>& periods, Time now);

/// A person is found by name, by alias and by relationship.
std::vector<Hit<Person>> person_hits(brain::Database& database, Ranker& ranker, const MemoryQuery& query);

}  // namespace engine::memory
