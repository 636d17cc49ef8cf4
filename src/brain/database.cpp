#include "brain/database.hpp"

#include <algorithm>

#include <SQLiteCpp/SQLiteCpp.h>
#include <sqlite3.h>

#include "base/overloaded.hpp"

namespace engine::brain {
namespace {

// Counting allocations makes each one take a lock that all connections share. This must be set before SQLite
// is first used.
[[maybe_unused]] const int counts_no_memory = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);

template <class Action>
auto or_storage_error(Action action) {
  try {
    return action();
  } catch (const SQLite::Exception& failure) {
    throw StorageError(failure.what());
  }
}

void bind(SQLite::Statement& statement, int position, const SqlValue& parameter) {
  std::visit(Overloaded{
                 [&](std::monostate) { statement.bind(position); },
                 [&](std::int64_t integer) { statement.bind(position, integer); },
                 [&](double number) { statement.bind(position, number); },
                 [&](std::string_view text) { statement.bind(position, std::string(text)); },
                 [&](Blob blob) {
                   // SQLite takes a null pointer for NULL, not for an empty blob.
                   const void* bytes = blob.bytes.empty() ? "" : blob.bytes.data();
                   statement.bind(position, bytes, static_cast<int>(blob.bytes.size()));
                 },
             },
             parameter.value);
}

}  // namespace

Rows::~Rows() {
  if (statement_) {
    statement_->tryReset();
    // A cached statement would otherwise keep its copy of the last large value.
    statement_->clearBindings();
  }
}

bool Rows::next() {
  return or_storage_error([this] { return statement_->executeStep(); });
}

bool Rows::is_null(int column) const {
  return statement_->isColumnNull(column);
}

std::int64_t Rows::integer(int column) const {
  return statement_->getColumn(column).getInt64();
}

double Rows::number(int column) const {
  return statement_->getColumn(column).getDouble();
}

std::string_view Rows::view(int column) const {
  const SQLite::Column value = statement_->getColumn(column);
  const auto* bytes = static_cast<const char*>(value.getBlob());
  return {bytes, static_cast<std::size_t>(value.getBytes())};
}

Database::Database(const fs::path& file, Access access) {
  const int mode =
      access == Access::read_only ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  connection_ = or_storage_error([&] {
    return std::make_unique<SQLite::Database>(file.string(), mode | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI);
  });
}

Database::~Database() = default;

Rows Database::query(std::string_view sql, SqlValues values) {
  return or_storage_error([&] {
    auto statement = prepare(sql);
    int position = 0;
    for (const SqlValue& value : values) {
      bind(*statement, ++position, value);
    }
    return Rows(std::move(statement));
  });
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
  Rows rows = query(sql, values);
  try {
    while (rows.next()) {
    }
  } catch (const StorageError&) {
    const int cause = connection_->getErrorCode();
    last_write_failed_ = cause == SQLITE_FULL || cause == SQLITE_IOERR;
    throw;
  }
  last_write_failed_ = last_write_failed_ && (in_transaction() || connection_->getChanges() == 0);
  return connection_->getChanges();
}

std::int64_t Database::insert(std::string_view sql, SqlValues values) {
  execute(sql, values);
  return connection_->getLastInsertRowid();
}

void Database::execute_script(const std::string& sql) {
  or_storage_error([&] { return connection_->exec(sql); });
}

bool Database::in_transaction() const {
  return sqlite3_get_autocommit(handle()) == 0;
}

sqlite3* Database::handle() const {
  return connection_->getHandle();
}

void Database::set_up_once(void (*set_up)(Database&)) {
  if (std::ranges::find(set_ups_, set_up) == set_ups_.end()) {
    set_up(*this);
    set_ups_.push_back(set_up);
  }
}

std::shared_ptr<SQLite::Statement> Database::prepare(std::string_view sql) {
  const auto cached = statements_.find(sql);
  const bool is_free = cached != statements_.end() && cached->second.use_count() == 1;
  if (is_free) {
    return cached->second;
  }
  auto statement = std::make_shared<SQLite::Statement>(*connection_, std::string(sql));
  statements_.emplace(sql, statement);
  return statement;
}

}  // namespace engine::brain
