#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "app/boot_failure.hpp"
#include "app/settings/settings.hpp"
#include "brain/backup.hpp"
#include "brain/brain.hpp"
#include "brain/brain_lock.hpp"
#include "cli/brain_reader.hpp"
#include "cli/operate/commands.hpp"
#include "journal/turn_store.hpp"
#include "observability/logging_sink.hpp"
#include "server/key_set.hpp"
#include "server/tokens.hpp"

namespace engine::cli::operate {
namespace {

[[noreturn]] void fail_to(std::string_view action, const fs::path& path) {
  throw app::BootFailure(
      fmt::format("cannot {} {}: {}", action, path.string(), std::generic_category().message(errno)));
}

void sync(const fs::path& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open() || fsync(file.get()) != 0) {
    fail_to("write", path);
  }
}

/// A file that replaces its target atomically. It is in a folder of its own, with whatever
/// SQLite puts beside it.
class Draft {
 public:
  explicit Draft(fs::path target) : target_(std::move(target)) {
    std::string folder = target_.string() + ".draft-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr) {
      fail_to("write in", target_.parent_path());
    }
    folder_ = folder;
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  [[nodiscard]] fs::path file() const { return folder_ / "brain.sqlite"; }

  void commit() const {
    sync(file());
    fs::rename(file(), target_);
    sync(target_.parent_path());
  }

 private:
  fs::path target_;
  fs::path folder_;
};

fs::path resolved(const fs::path& path) {
  return fs::weakly_canonical(fs::absolute(path));
}

fs::path with_suffix(const fs::path& file, std::string_view suffix) {
  return fmt::format("{}{}", file.string(), suffix);
}

bool is_part_of(const fs::path& brain, const fs::path& file) {
  std::error_code missing;
  return fs::equivalent(file, brain, missing) || file == with_suffix(brain, "-wal") ||
         file == with_suffix(brain, "-shm");
}

void copy_if_sound(const fs::path& source, const fs::path& copy) {
  const auto database = open_any_for_reading(source);
  app::value_or_throw(brain::check_integrity(*database), fmt::format("cannot use {}: ", source.string()));
  try {
    brain::copy_brain(*database, copy);
  } catch (const brain::StorageError& cause) {
    throw app::BootFailure(fmt::format("cannot copy {}: {}", source.string(), cause.what()));
  }
}

/// The backup lacks what a running turn did afterwards, so resuming the turn could repeat a side effect.
std::size_t cancel_running_turns(brain::Database& database) {
  journal::TurnStore turns(database);
  std::size_t cancelled = 0;
  for (const journal::StoredTurn& turn : turns.open_turns()) {
    const journal::TurnState state = turns.fold(turn.key);
    const PendingRequest* pending = state.pending_request();
    if (pending == nullptr || !pending->question.survives_restart) {
      turns.append(turn.key, journal::record::CancelRequested());
      ++cancelled;
    }
  }
  return cancelled;
}

/// Nothing if the brain is too damaged, or too old, to say.
std::optional<server::KeySet> keys_of(const fs::path& brain) try {
  brain::Database database(brain, brain::Database::Access::read_only);
  return server::stored_keys(database);
} catch (const brain::StorageError&) {
  return std::nullopt;
}

/// Returns how many turns are cancelled.
std::size_t prepare_for_use(const fs::path& file, const std::optional<server::KeySet>& keys) {
  WorkerPool workers;
  observability::LoggingSink sink;
  const auto brain = app::value_or_throw(brain::Brain::open(file, workers, sink));
  brain::Database& database = brain->database();
  if (keys) {
    server::store_keys(database, *keys);
  }
  server::revoke_all_tokens(database);
  const std::size_t cancelled = cancel_running_turns(database);
  // Closing would do this too, but could not say if it failed.
  database.execute_script("PRAGMA wal_checkpoint(TRUNCATE)");
  return cancelled;
}

/// Lets root restore for an Engine that runs as another user.
void give_to_owner_of(const fs::path& model, const fs::path& file) {
  struct stat status{};
  if (geteuid() == 0 &&
      (stat(model.c_str(), &status) != 0 || chown(file.c_str(), status.st_uid, status.st_gid) != 0)) {
    fail_to("set the owner of", file);
  }
}

/// Keeps the brain under a second name. Its log moves too, or SQLite would apply it to the restored brain.
fs::path set_aside(const fs::path& brain) {
  std::string now = to_iso(Clock().now());
  std::erase(now, ':');
  fs::path kept = with_suffix(brain, fmt::format(".replaced-{}.bak", now));
  std::error_code has_no_links;
  fs::create_hard_link(brain, kept, has_no_links);
  if (has_no_links) {
    fs::copy_file(brain, kept);
  }
  if (fs::exists(with_suffix(brain, "-wal"))) {
    fs::rename(with_suffix(brain, "-wal"), with_suffix(kept, "-wal"));
  }
  return kept;
}

}  // namespace

void backup(const app::Variables& environment, const std::string& file) {
  const fs::path brain = resolved(app::value_or_throw(app::load_client_settings(environment)).places.brain);
  const fs::path target = resolved(file);
  if (is_part_of(brain, target) || (fs::exists(target) && !fs::is_regular_file(target))) {
    throw app::BootFailure(file + " is the brain, or not a plain file");
  }
  const Draft draft(target);
  copy_if_sound(brain, draft.file());
  draft.commit();
  fmt::print("Wrote {} ({} bytes).\n", target.string(), fs::file_size(target));
}

void restore(const app::Variables& environment, const std::string& file) {
  const app::Places places = app::value_or_throw(app::load_client_settings(environment)).places;
  app::value_or_throw(app::create_folders({.data_folder = places.data_folder, .brain = places.brain}));
  const fs::path brain = resolved(places.brain);
  if (is_part_of(brain, resolved(file))) {
    throw app::BootFailure(file + " is the brain itself");
  }
  const Draft draft(brain);
  copy_if_sound(file, draft.file());

  const fs::path owned = fs::exists(brain) ? brain : brain.parent_path();
  const auto lock = brain::create_and_lock(brain);
  if (!lock) {
    throw app::BootFailure(
        fmt::format("cannot replace the brain {}: {}", brain.string(), lock.error().message));
  }
  const bool replaces = fs::file_size(brain) > 0;
  // A key that was retired since the backup must stay retired.
  const std::size_t cancelled = prepare_for_use(draft.file(), replaces ? keys_of(brain) : std::nullopt);
  give_to_owner_of(owned, draft.file());
  if (replaces) {
    fmt::print("The brain that was there is kept as {}.\n", set_aside(brain).string());
  }
  fs::remove(with_suffix(brain, "-wal"));
  fs::remove(with_suffix(brain, "-shm"));
  draft.commit();

  fmt::print("Restored {}.\n", brain.string());
  if (cancelled > 0) {
    fmt::print("Turns that were running, and are cancelled so that they repeat nothing: {}.\n", cancelled);
  }
  if (!fs::exists(places.encryption_key_file())) {
    fmt::print("Its connections need the key that they were stored with, in AD_ENCRYPTION_KEY or in {}.\n",
               places.encryption_key_file().string());
  }
}

}  // namespace engine::cli::operate
