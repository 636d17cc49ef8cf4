#include "cli/brain_reader.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include "app/boot_failure.hpp"
#include "brain/migrations.hpp"

namespace engine::cli {

std::unique_ptr<brain::Database> open_any_for_reading(const fs::path& brain) {
  if (!fs::is_regular_file(brain)) {
    throw app::BootFailure("there is no brain at " + brain.string());
  }
  try {
    auto database =
        std::make_unique<brain::Database>(fs::absolute(brain), brain::Database::Access::read_only);
    database->execute_script("PRAGMA busy_timeout = 5000; PRAGMA temp_store = MEMORY");
    if (app::value_or_throw(brain::checked_version(*database, brain::stock_migrations())) == 0) {
      throw app::BootFailure("it is empty");
    }
    return database;
  } catch (const std::runtime_error& cause) {
    const bool is_damaged = std::string_view(cause.what()) == sqlite3_errstr(SQLITE_CORRUPT);
    throw app::BootFailure(fmt::format("cannot read {} as a brain: {}", brain.string(),
                                       is_damaged ? "it is damaged" : cause.what()));
  }
}

std::unique_ptr<brain::Database> open_for_reading(const fs::path& brain) {
  auto database = open_any_for_reading(brain);
  const auto migrations = brain::stock_migrations();
  if (brain::checked_version(*database, migrations).value() < migrations.back().version) {
    throw app::BootFailure(brain.string() +
                           " is from an older release: run `engine serve` once to upgrade it");
  }
  return database;
}

}  // namespace engine::cli
