#pragma once

// A scope cannot end an unscoped fact. So where it has a later value of the same attribute, it stops seeing
// that fact instead.

#include "memory/search/query.hpp"

namespace engine::memory {

bool is_overridden(brain::Database& database, const Fact& fact, std::string_view scope, Time at);

/// Drops the facts that the query's scope has overridden.
void drop_overridden(brain::Database& database, SearchResults& found, const MemoryQuery& query, Time now);

}  // namespace engine::memory
