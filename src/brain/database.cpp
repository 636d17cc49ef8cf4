#include "brain/database.hpp"

#include <algorithm>

#include <sqlite3.h>

#include "base/overloaded.hpp"

namespace engine::brain {
namespace {

// Counting allocations makes each one take a lock that all connections share. This must be set before SQLite
// is first used.
[[maybe_unused]] const int counts_no_memory = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);

void check(int status, sqlite3* connection) {
  if (status != SQLITE_OK) {
    throw StorageError(sqlite3_errmsg(connection));
  }
}

/// `lifetime` is SQLITE_TRANSIENT or SQLITE_STATIC.
int bind(sqlite3_stmt* statement, int position, const SqlValue& parameter, sqlite3_destructor_type lifetime) {
  // SQLite takes a null pointer for NULL, not for an empty value.
  const auto start_of = [](std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); };
  return std::visit(
      Overloaded{
          [&](std::monostate) { return sqlite3_bind_null(statement, position); },
          [&](std::int64_t integer) { return sqlite3_bind_int64(statement, position, integer); },
          [&](double number) { return sqlite3_bind_double(statement, position, number); },
          [&](std::string_view text) {
            return sqlite3_bind_text64(statement, position, start_of(text), text.size(), lifetime,
                                       SQLITE_UTF8);
          },
          [&](Blob blob) {
            return sqlite3_bind_blob64(statement, position, start_of(blob.bytes), blob.bytes.size(),
                                       lifetime);
          },
      },
      parameter.value);
}

Rows bound(const std::shared_ptr<sqlite3_stmt>& statement, SqlValues values,
           sqlite3_destructor_type lifetime) {
  Rows rows(statement);
  int position = 0;
  for (const SqlValue& value : values) {
    check(bind(statement.get(), ++position, value, lifetime), sqlite3_db_handle(statement.get()));
  }
  return rows;
}

}  // namespace

Rows::~Rows() {
  if (statement_) {
    sqlite3_reset(statement_.get());
    // A cached statement would otherwise keep its last values.
    sqlite3_clear_bindings(statement_.get());
  }
}

bool Rows::next() {
  const int status = sqlite3_step(statement_.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) {
    check(status, sqlite3_db_handle(statement_.get()));
  }
  return status == SQLITE_ROW;
}

bool Rows::is_null(int column) const {
  return sqlite3_column_type(row_with(column), column) == SQLITE_NULL;
}

std::int64_t Rows::integer(int column) const {
  return sqlite3_column_int64(row_with(column), column);
}

double Rows::number(int column) const {
  return sqlite3_column_double(row_with(column), column);
}

std::string_view Rows::view(int column) const {
  sqlite3_stmt* row = row_with(column);
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(row, column));
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(row, column))};
}

sqlite3_stmt* Rows::row_with(int column) const {
  if (column >= sqlite3_data_count(statement_.get())) {
    throw StorageError("a query did not give the row or the column that was read");
  }
  return statement_.get();
}

Database::Database(const fs::path& file, Access access) : connection_(nullptr, sqlite3_close_v2) {
  const int mode =
      access == Access::read_only ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  sqlite3* opened = nullptr;
  const int status =
      sqlite3_open_v2(file.c_str(), &opened, mode | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI, nullptr);
  connection_.reset(opened);
  check(status, opened);
}

Database::~Database() = default;

Rows Database::query(std::string_view sql, SqlValues values) {
  return bound(prepare(sql), values, SQLITE_TRANSIENT);
}

std::optional<std::int64_t> Database::query_integer(std::string_view sql, SqlValues values) {
  Rows rows = query(sql, values);
  return rows.next() ? rows.optional_integer(0) : std::nullopt;
}

std::vector<std::int64_t> Database::query_integers(std::string_view sql, SqlValues values) {
  std::vector<std::int64_t> integers;
  for (Rows rows = query(sql, values); rows.next();) {
    integers.push_back(rows.integer(0));
  }
  return integers;
}

int Database::execute(std::string_view sql, SqlValues values) {
  // A value may have megabytes, and these outlive the statement's run.
  Rows rows = bound(prepare(sql), values, SQLITE_STATIC);
  try {
    while (rows.next()) {
    }
  } catch (const StorageError&) {
    const int cause = sqlite3_errcode(handle());
    last_write_failed_ = cause == SQLITE_FULL || cause == SQLITE_IOERR;
    throw;
  }
  last_write_failed_ = last_write_failed_ && (in_transaction() || sqlite3_changes(handle()) == 0);
  return sqlite3_changes(handle());
}

std::int64_t Database::insert(std::string_view sql, SqlValues values) {
  execute(sql, values);
  return sqlite3_last_insert_rowid(handle());
}

void Database::execute_script(const std::string& sql) {
  check(sqlite3_exec(handle(), sql.c_str(), nullptr, nullptr, nullptr), handle());
}

bool Database::in_transaction() const {
  return sqlite3_get_autocommit(handle()) == 0;
}

void Database::set_up_once(void (*set_up)(Database&)) {
  if (std::ranges::find(set_ups_, set_up) == set_ups_.end()) {
    set_up(*this);
    set_ups_.push_back(set_up);
  }
}

std::shared_ptr<sqlite3_stmt> Database::prepare(std::string_view sql) {
  const auto cached = statements_.find(sql);
  const bool is_free = cached != statements_.end() && cached->second.use_count() == 1;
  if (is_free) {
    return cached->second;
  }
  sqlite3_stmt* prepared = nullptr;
  check(sqlite3_prepare_v2(handle(), sql.data(), static_cast<int>(sql.size()), &prepared, nullptr), handle());
  std::shared_ptr<sqlite3_stmt> statement(prepared, sqlite3_finalize);
  statements_.emplace(sql, statement);
  return statement;
}

}  // namespace engine::brain
