#pragma once

// From evidence to each store's hits. Only what is visible comes out.

#include <set>

#include "memory/search/evidence.hpp"

namespace engine::memory {

/// A message is also found by the two on either side of it, by the best match in its task, and by a speaker
/// whose name has one of `speakers`.
std::vector<Hit<Episode>> episode_hits(brain::Database& database, const Evidence& evidence,
                                       const MemoryQuery& query, const std::set<std::string>& speakers);

/// Confidence counts, and so does having held in one of `periods`.
std::vector<Hit<Fact>> fact_hits(brain::Database& database, const Evidence& evidence,
                                 const MemoryQuery& query, const std::vector<Period>& periods, Time now);

/// A person is found by name, by alias and by relationship.
std::vector<Hit<Person>> person_hits(brain::Database& database, const Evidence& evidence,
                                     const MemoryQuery& query);

}  // namespace engine::memory
