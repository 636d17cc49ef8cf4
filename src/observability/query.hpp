#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "base/json.hpp"
#include "brain/database.hpp"
#include "observability/event_fields.hpp"

namespace engine::observability {

using Parameter = std::variant<std::int64_t, double, std::string>;

struct Column {
  std::string name;
  FieldType type;
};

struct CompiledQuery {
  /// Contains no text from the client. It selects one row more than `limit`, to tell whether another page
  /// follows.
  std::string sql;
  std::vector<Parameter> parameters;
  /// The columns of each group. If there are none, the rows are events.
  std::vector<Column> columns;
  std::int64_t limit = 0;
  /// How many groups the earlier pages had.
  std::int64_t offset = 0;
};

/// Checks the body of POST /observability/query, and turns it into SQL. The error names the field.
Result<CompiledQuery> compile_query(const json::value& request);

/// One page: `events` or `groups`, and `next_cursor`. It may read the whole table, so not on the event loop.
json::object run_query(brain::Database& database, const CompiledQuery& query);

}  // namespace engine::observability
