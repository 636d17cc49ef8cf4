// Database keeps every statement that it has prepared, and clients can ask for any number of different ones.
// So these are prepared here, and dropped after use.

#include <cmath>

#include <sqlite3.h>

#include "base/overloaded.hpp"
#include "observability/query.hpp"

namespace engine::observability {
namespace {

struct Sample {
  std::size_t percent = 0;
  std::vector<double> values;
};

/// Where SQLite keeps a group's sample: zeroed at first, and null if it is neither there nor to be made.
Sample** sample_slot(sqlite3_context* context, bool create) {
  return static_cast<Sample**>(sqlite3_aggregate_context(context, create ? sizeof(void*) : 0));
}

void add_to_sample(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  if (sqlite3_value_type(arguments[0]) == SQLITE_NULL) {
    return;
  }
  Sample** slot = sample_slot(context, true);
  if (slot == nullptr) {
    sqlite3_result_error_nomem(context);
    return;
  }
  if (*slot == nullptr) {
    *slot = new Sample{.percent = static_cast<std::size_t>(sqlite3_value_int(arguments[1]))};
  }
  (*slot)->values.push_back(sqlite3_value_double(arguments[0]));
}

/// The least value that `percent` of the sample does not exceed.
void finish_sample(sqlite3_context* context) {
  Sample** slot = sample_slot(context, false);
  if (slot == nullptr) {
    return;
  }
  const std::unique_ptr<Sample> sample(*slot);
  const std::size_t rank = (sample->values.size() * sample->percent + 99) / 100;
  const auto chosen = sample->values.begin() + static_cast<std::ptrdiff_t>(rank - 1);
  std::ranges::nth_element(sample->values, chosen);
  sqlite3_result_double(context, *chosen);
}

void check(brain::Database& database, int status) {
  if (status != SQLITE_OK && status != SQLITE_ROW && status != SQLITE_DONE) {
    throw brain::StorageError(sqlite3_errmsg(database.handle()));
  }
}

void add_nearest_rank(brain::Database& database) {
  check(database, sqlite3_create_function(database.handle(), "nearest_rank", 2, SQLITE_UTF8, nullptr, nullptr,
                                          add_to_sample, finish_sample));
}

using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

Statement prepare(brain::Database& database, const CompiledQuery& query) {
  sqlite3_stmt* prepared = nullptr;
  check(database, sqlite3_prepare_v2(database.handle(), query.sql.c_str(), -1, &prepared, nullptr));
  Statement statement(prepared, sqlite3_finalize);
  int position = 0;
  const Overloaded bind{
      [&](std::int64_t integer) { return sqlite3_bind_int64(prepared, ++position, integer); },
      [&](double number) { return sqlite3_bind_double(prepared, ++position, number); },
      [&](const std::string& text) {
        return sqlite3_bind_text(prepared, ++position, text.data(), static_cast<int>(text.size()), nullptr);
      },
  };
  for (const Parameter& parameter : query.parameters) {
    check(database, std::visit(bind, parameter));
  }
  return statement;
}

json::value value_in(sqlite3_stmt* row, int column, FieldType type) {
  if (sqlite3_column_type(row, column) == SQLITE_NULL) {
    return nullptr;
  }
  if (type == FieldType::text) {
    const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(row, column));
    return json::string(std::string_view(bytes, static_cast<std::size_t>(sqlite3_column_bytes(row, column))));
  }
  const double number = sqlite3_column_double(row, column);
  if (type == FieldType::flag) {
    return number != 0;
  }
  const bool is_whole = number == std::trunc(number) && std::abs(number) < 1e15;
  return is_whole ? json::value(static_cast<std::int64_t>(number)) : json::value(number);
}

json::object event_in(sqlite3_stmt* row) {
  const auto text = [row](int column) { return value_in(row, column, FieldType::text); };
  json::object event{{"event_id", value_in(row, 0, FieldType::number)},
                     {"timestamp", to_iso(from_microseconds(sqlite3_column_int64(row, 1)))},
                     {"kind", text(2)},
                     {"level", text(3)},
                     {"task_id", text(4)},
                     {"message", text(5)}};
  const json::value fields = parse_stored_json(text(6).as_string());
  for (const auto& [name, value] : fields.as_object()) {
    event.emplace(name, value);
  }
  return event;
}

json::object group_in(sqlite3_stmt* row, const std::vector<Column>& columns) {
  json::object group;
  for (int index = 0; const Column& column : columns) {
    group[column.name] = value_in(row, index++, column.type);
  }
  return group;
}

}  // namespace

json::object run_query(brain::Database& database, const CompiledQuery& query) {
  database.set_up_once(add_nearest_rank);
  const Statement statement = prepare(database, query);
  const bool lists_events = query.columns.empty();
  json::array rows;
  int status = SQLITE_OK;
  while ((status = sqlite3_step(statement.get())) == SQLITE_ROW && std::ssize(rows) < query.limit) {
    rows.push_back(lists_events ? event_in(statement.get()) : group_in(statement.get(), query.columns));
  }
  check(database, status);

  json::object page;
  json::value cursor;
  if (status == SQLITE_ROW) {
    cursor =
        std::to_string(lists_events ? rows.back().at("event_id").as_int64() : query.offset + query.limit);
  }
  page[lists_events ? "events" : "groups"] = std::move(rows);
  page["next_cursor"] = std::move(cursor);
  return page;
}

}  // namespace engine::observability
