#include "brain/migrations.hpp"

#include <fmt/format.h>

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "brain/backup.hpp"
#include "brain/transaction.hpp"

namespace engine::brain {
namespace {

constexpr std::int64_t application_id = 0x456E676E;  // "Engn"

}  // namespace

std::vector<Migration> stock_migrations() {
  constexpr std::string_view folder = "migrations/";
  std::vector<Migration> migrations;
  for (const auto& [path, content] : embedded_files()) {
    if (path.starts_with(folder)) {
      migrations.push_back({static_cast<int>(parse_integer(path.substr(folder.size(), 4)).value()), content});
    }
  }
  return migrations;
}

Result<int> checked_version(Database& database, const std::vector<Migration>& migrations) {
  if (database.query_integer("SELECT count(*) FROM sqlite_schema") == 0) {
    return 0;
  }
  if (database.query_integer("PRAGMA application_id") != application_id) {
    return fail(ErrorCode::conflict, "it is another program's database");
  }
  const auto version = static_cast<int>(database.query_integer("PRAGMA user_version").value());
  if (version > migrations.back().version) {
    return fail(
        ErrorCode::migration_required,
        fmt::format("a newer release wrote it (format {}; this release reads up to {}): upgrade the Engine",
                    version, migrations.back().version));
  }
  return version;
}

void migrate(Database& database, const fs::path& file, int version,
             const std::vector<Migration>& migrations) {
  if (version > 0) {
    copy_brain(database, fmt::format("{}.v{}.bak", file.string(), version));
  }
  apply_migrations(database, version, migrations);
}

void apply_migrations(Database& database, int version, const std::vector<Migration>& migrations) {
  Transaction transaction(database);
  for (const Migration& migration : migrations) {
    if (migration.version > version) {
      database.execute_script(std::string(migration.sql));
    }
  }
  database.execute_script(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id,
                                      migrations.back().version));
  transaction.commit();
}

}  // namespace engine::brain
