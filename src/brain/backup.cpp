#include "brain/backup.hpp"

#include <fmt/format.h>

namespace engine::brain {

void copy_brain(Database& database, const fs::path& copy) {
  // VACUUM INTO fills an empty file, which gives the copy the brain's own permissions.
  if (auto created = write_private_file(copy, ""); !created) {
    throw StorageError(created.error().message);
  }
  database.execute("VACUUM INTO ?", {copy.string()});
}

Result<> check_integrity(Database& database) {
  const auto damaged = [](std::string_view finding) {
    return fail(ErrorCode::validation_failed, fmt::format("it is damaged: {}", finding));
  };
  try {
    if (Rows verdict = database.query("PRAGMA integrity_check(1)");
        verdict.next() && verdict.view(0) != "ok") {
      return damaged(verdict.view(0));
    }
    if (Rows orphan = database.query("PRAGMA foreign_key_check"); orphan.next()) {
      return damaged(
          fmt::format("a row of {} refers to a missing one of {}", orphan.view(0), orphan.view(2)));
    }
  } catch (const StorageError& cause) {
    return damaged(cause.what());
  }
  return {};
}

}  // namespace engine::brain
