#pragma once

#include "brain/database.hpp"
#include "observability/query.hpp"

namespace engine::observability {

/// One page: `events` or `groups`, and `next_cursor`. It may read the whole table, so not on the event loop.
json::object run_query(brain::Database& database, const CompiledQuery& query);

}  // namespace engine::observability
