#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/clock.hpp"
#include "base/files.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace engine::brain {

/// SQLite refused or failed: a full disk, an I/O error, a broken constraint.
class StorageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  /// What clients are told.
  [[nodiscard]] Error to_error() const {
    return {ErrorCode::unavailable,
            std::string("The Engine cannot use its storage: ") + what(),
            {{"reason", "storage"}}};
  }
};

/// Marks bytes to be bound as a BLOB instead of as text.
struct Blob {
  std::string_view bytes;
};

/// A value bound to a `?`. A Time is stored as microseconds.
struct SqlValue {
  SqlValue(std::nullopt_t /*null*/) {}
  SqlValue(std::integral auto integer) : value(static_cast<std::int64_t>(integer)) {}
  SqlValue(double number) : value(number) {}
  SqlValue(Time time) : value(to_microseconds(time)) {}
  SqlValue(std::string_view text) : value(text) {}
  SqlValue(const std::string& text) : value(std::string_view(text)) {}
  SqlValue(const char* text) : value(std::string_view(text)) {}
  SqlValue(Blob blob) : value(blob) {}
  template <class T>
  SqlValue(const std::optional<T>& maybe) : SqlValue(maybe ? SqlValue(*maybe) : SqlValue(std::nullopt)) {}

  std::variant<std::monostate, std::int64_t, double, std::string_view, Blob> value;
};
using SqlValues = std::initializer_list<SqlValue>;

/// A query in progress. Do not keep one across a co_await.
class Rows {
 public:
  explicit Rows(std::shared_ptr<sqlite3_stmt> statement) : statement_(std::move(statement)) {}
  Rows(Rows&&) = default;
  ~Rows();

  /// Moves to the next row; false after the last.
  bool next();

  [[nodiscard]] bool is_null(int column) const;
  [[nodiscard]] std::int64_t integer(int column) const;
  [[nodiscard]] std::optional<std::int64_t> optional_integer(int column) const {
    return is_null(column) ? std::nullopt : std::optional(integer(column));
  }
  [[nodiscard]] double number(int column) const;
  [[nodiscard]] Time time(int column) const { return from_microseconds(integer(column)); }
  [[nodiscard]] std::string text(int column) const { return std::string(view(column)); }
  /// Text or a blob, valid until the next row.
  [[nodiscard]] std::string_view view(int column) const;

 private:
  /// Throws unless the current row has that column.
  [[nodiscard]] sqlite3_stmt* row_with(int column) const;

  std::shared_ptr<sqlite3_stmt> statement_;
};

/// One connection, for one thread at a time. Statements are prepared once. Every failure is a StorageError.
class Database {
 public:
  enum class Access { read_only, read_write };

  Database(const fs::path& file, Access access);
  ~Database();

  /// Text and blobs are copied, so they need not outlive the call.
  Rows query(std::string_view sql, SqlValues values = {});
  /// The first column of the first row, unless there is none or it is NULL.
  std::optional<std::int64_t> query_integer(std::string_view sql, SqlValues values = {});
  /// The first column of every row.
  std::vector<std::int64_t> query_integers(std::string_view sql, SqlValues values = {});
  /// Returns how many rows changed.
  int execute(std::string_view sql, SqlValues values = {});
  /// Returns the new row's id.
  std::int64_t insert(std::string_view sql, SqlValues values);
  /// For several statements, pragmas and statements that run once.
  void execute_script(const std::string& sql);

  [[nodiscard]] bool in_transaction() const;
  /// Whether the disk refused the last write, for being full or faulty.
  [[nodiscard]] bool last_write_failed() const { return last_write_failed_; }
  /// For what this class does not cover, such as extensions.
  [[nodiscard]] sqlite3* handle() const { return connection_.get(); }
  /// Calls `set_up` unless it has already succeeded on this connection, so that an extension or a function
  /// costs nothing until a query needs it.
  void set_up_once(void (*set_up)(Database&));

 private:
  std::shared_ptr<sqlite3_stmt> prepare(std::string_view sql);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<std::string, std::shared_ptr<sqlite3_stmt>, std::less<>> statements_;
  std::vector<void (*)(Database&)> set_ups_;
  bool last_write_failed_ = false;
};

}  // namespace engine::brain
