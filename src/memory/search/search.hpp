#pragma once

#include "brain/database.hpp"
#include "memory/search/query.hpp"
#include "memory/search/signals.hpp"
#include "memory/vectors/meaning.hpp"

namespace engine::memory {

/// Whether any store that the query asks of has an item. Costs microseconds.
bool could_find_anything(brain::Database& database, const MemoryQuery& query);

/// Reads one snapshot of the brain, on any connection. Without `weights` it uses the stock ones.
SearchResults search_memory(brain::Database& database, const MemoryQuery& query,
                            const std::optional<QueryVector>& vector, const RankingWeights* weights,
                            Time now);

}  // namespace engine::memory
