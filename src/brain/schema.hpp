#pragma once

#include "brain/database.hpp"

namespace engine::brain {

/// For code that also runs on the copies of a brain that earlier releases left, which keep their format.
inline bool has_column(Database& database, std::string_view table, std::string_view column) {
  return database.query("SELECT 1 FROM pragma_table_info(?) WHERE name = ?", {table, column}).next();
}

}  // namespace engine::brain
