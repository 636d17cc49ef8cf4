#pragma once

#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "brain/database.hpp"

namespace engine::brain {

struct Migration {
  int version;
  std::string_view sql;
};

/// The embedded migrations/NNNN_name.sql files, in order.
std::vector<Migration> stock_migrations();

/// The format version of an Engine's brain; 0 if it is empty. Refuses another program's file and a brain from
/// a newer release. Writes nothing.
Result<int> checked_version(Database& database, const std::vector<Migration>& migrations);

/// Applies what comes after `version`, all or nothing. A brain that is not empty is first copied to
/// `file`.vVERSION.bak.
void migrate(Database& database, const fs::path& file, int version, const std::vector<Migration>& migrations);
/// The same without the copy.
void apply_migrations(Database& database, int version, const std::vector<Migration>& migrations);

}  // namespace engine::brain
