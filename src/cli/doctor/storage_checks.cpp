#include <set>

#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/format.h>
#include <sqlite3.h>
#include <unistd.h>

#include "base/text.hpp"
#include "brain/migrations.hpp"
#include "cli/doctor/checks.hpp"
#include "security/fernet.hpp"

namespace engine::cli::doctor {
namespace {

constexpr std::uintmax_t min_free_bytes = 256U << 20U;
constexpr std::string_view access_remedy =
    "Run this as the Engine's user, or give it to that user with chown.";
constexpr std::string_view restore_remedy =
    "Restore a backup. Without one, stop the Engine and salvage a copy with the sqlite3 shell's .recover.";

bool is_absent(const fs::path& path) {
  std::error_code problem;
  return fs::status(path, problem).type() == fs::file_type::not_found;
}

void check_privacy(std::string_view subject, const fs::path& file, const Findings& findings) {
  if ((fs::status(file).permissions() & fs::perms::others_all) != fs::perms::none) {
    findings.warn(subject, file.string() + " is open to other users", "Give it mode 600 with chmod.");
  }
}

void check_folder(const fs::path& folder, Findings& findings) {
  fs::path nearest = folder;
  while (is_absent(nearest)) {
    nearest = nearest.parent_path();
  }
  if (access((nearest / ".").c_str(), W_OK | X_OK) != 0) {
    return findings.fail(
        "storage", nearest.string() + " is not a folder that this user can write in",
        "Give it to the Engine's user, or set ENGINE_DATA_DIR or SQLITE_DB_PATH to another.");
  }
  const std::uintmax_t available = fs::space(nearest).available;
  const std::string text = fmt::format("{} has {} MiB free", folder.string(), available >> 20U);
  if (available < min_free_bytes) {
    return findings.warn("storage", text, "Make room: turns fail once the disk is full.");
  }
  findings.ok("storage", text);
}

/// Nothing if the file is absent or has a fault.
std::optional<std::string> read_key(const fs::path& file, Findings& findings) {
  if (is_absent(file)) {
    findings.ok("keys", file.string() + " will be generated at the next start");
    return std::nullopt;
  }
  const auto key = read_text_file(file);
  if (!key) {
    findings.fail("keys", key.error().message, access_remedy);
    return std::nullopt;
  }
  if (trim(*key).empty()) {
    findings.fail("keys", file.string() + " is empty",
                  "Put the key back, or remove the file to get a new one.");
    return std::nullopt;
  }
  findings.hide(*key);
  check_privacy("keys", file, findings);
  return std::string(trim(*key));
}

/// Even a reader leaves -wal and -shm files beside the brain, unless it opens the brain as immutable.
std::string uri_of(const fs::path& brain, bool is_at_rest) {
  return fmt::format("file:{}?immutable={:d}",
                     boost::urls::encode(brain.string(), boost::urls::unreserved_chars), is_at_rest);
}

/// The brain's format version. Damage is `unavailable`.
Result<int> inspect(const fs::path& brain, bool is_at_rest) try {
  brain::Database database(uri_of(brain, is_at_rest), brain::Database::Access::read_only);
  database.execute_script("PRAGMA busy_timeout = 5000; PRAGMA temp_store = MEMORY");
  Result<int> version = brain::checked_version(database, brain::stock_migrations());
  if (version) {
    if (brain::Rows verdict = database.query("PRAGMA quick_check(1)");
        verdict.next() && verdict.view(0) != "ok") {
      return fail(ErrorCode::unavailable, verdict.text(0));
    }
  }
  return version;
} catch (const brain::StorageError& failure) {
  return fail(ErrorCode::unavailable, failure.what());
}

Result<int> inspect(const fs::path& brain) {
  const auto has_log = [&] { return !is_absent(fs::canonical(brain) += "-wal"); };
  if (!has_log()) {
    const auto written_at = fs::last_write_time(brain);
    Result<int> version = inspect(brain, /*is_at_rest=*/true);
    // Otherwise an Engine has started meanwhile.
    if (!has_log() && fs::last_write_time(brain) == written_at) {
      return version;
    }
  }
  return inspect(brain, /*is_at_rest=*/false);
}

std::string_view storage_remedy(const Error& refusal) {
  switch (refusal.code) {
    case ErrorCode::migration_required:
      return "Install the newer release again, or go back to the .bak copy that it left beside the brain.";
    case ErrorCode::conflict:
      return "Set SQLITE_DB_PATH to another file.";
    default:
      return restore_remedy;
  }
}

}  // namespace

void check_folders(const app::Places& places, Findings& findings) {
  for (const fs::path& folder : std::set{places.data_folder, places.brain.parent_path()}) {
    check_folder(folder, findings);
  }
}

void check_keys(const app::Settings& settings, Findings& findings) {
  const app::Places& places = settings.places;
  if (!settings.server.api_key && !settings.server.key_digest && read_key(places.api_key_file(), findings)) {
    findings.ok("keys", "the API key is in " + places.api_key_file().string());
  }
  if (settings.connectors.encryption_keys) {
    return;
  }
  if (const auto keys = read_key(places.encryption_key_file(), findings);
      keys && !security::Fernet::from_keys(*keys)) {
    findings.fail("keys", places.encryption_key_file().string() + " is damaged",
                  "Put the key back; or remove the file, and connect each MCP server again.");
  }
}

void check_brain(const app::Places& places, Findings& findings) {
  const std::string name = places.brain.string();
  if (is_absent(places.brain)) {
    return findings.ok("brain", name + " will be created at the first start");
  }
  if (access(name.c_str(), R_OK | W_OK) != 0) {
    return findings.fail("brain", "this user cannot read and write " + name, access_remedy);
  }
  sqlite3_config(SQLITE_CONFIG_URI, 1);
  const Result<int> version = inspect(places.brain);
  if (!version) {
    return findings.fail("brain", fmt::format("{}: {}", name, version.error().message),
                         storage_remedy(version.error()));
  }
  const int latest = brain::stock_migrations().back().version;
  findings.ok("brain", fmt::format("{} is sound, in format {}{}", name, *version,
                                   *version < latest ? ", which the next start upgrades" : ""));
  check_privacy("brain", places.brain, findings);
}

}  // namespace engine::cli::doctor
