#include "brain/checkpointer.hpp"

#include <limits>
#include <mutex>

#include <sqlite3.h>

#include "brain/transaction.hpp"

namespace engine::brain {
namespace {

/// The log starts over at this many pages. The first is SQLite's default.
constexpr int usual_log_pages = 1000;
constexpr int log_pages_when_low = 32;
/// Copying so many takes about a millisecond.
constexpr int few_pages = 128;
/// With the commit that passes it, this is still short of a full log.
constexpr unsigned pages_between_copies = 700;

/// It wraps around, so only differences mean anything.
unsigned pages_written_by(Database& database) {
  int pages = 0;
  int highest = 0;
  sqlite3_db_status(database.handle(), SQLITE_DBSTATUS_CACHE_WRITE, &pages, &highest, 0);
  return static_cast<unsigned>(pages);
}

int copy_log_beside(Database& reader, const fs::path& file) try {
  // SQLite would refuse a second copy at once. On a slow disk, its caller would then outrun the first.
  static std::mutex copying;
  const std::scoped_lock lock(copying);

  // SQLite can lose commits if the log starts over just as another thread begins a checkpoint ("The WAL-Reset
  // Bug" in its documentation). While a read is open, either the log cannot start over or nothing is copied.
  const Transaction snapshot(reader);
  reader.query_integer("PRAGMA schema_version");

  Database copier(file, Database::Access::read_write);
  sqlite3_db_config(copier.handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  // The first read opens the log.
  copier.query_integer("PRAGMA schema_version");
  int copied = 0;
  if (sqlite3_wal_checkpoint_v2(copier.handle(), "main", SQLITE_CHECKPOINT_PASSIVE, nullptr, &copied) !=
      SQLITE_OK) {
    return 0;
  }
  // If the log has grown meanwhile, SQLite leaves this to the checkpoint that finishes the work.
  sqlite3_file* pages = nullptr;
  sqlite3_file_control(copier.handle(), "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&pages));
  pages->pMethods->xSync(pages, SQLITE_SYNC_NORMAL);
  return copied;
} catch (const StorageError&) {
  // Nothing is lost: the pages stay in the log.
  return 0;
}

}  // namespace

Async<int> copy_log(Brain& brain) {
  co_return co_await brain.read([&brain](Database& reader) { return copy_log_beside(reader, brain.file()); });
}

LogPace::LogPace(Brain& brain) : brain_(brain), pages_written_(pages_written_by(brain.database())) {}

Async<> LogPace::keep() {
  const unsigned written = pages_written_by(brain_.database());
  if (written - pages_written_ < pages_between_copies) {
    co_return;
  }
  pages_written_ = written;
  co_await copy_log(brain_);
}

Checkpointer::Checkpointer(Executor executor, Brain& brain, const DiskReserve& reserve)
    : brain_(brain), reserve_(reserve), background_(std::move(executor)) {
  const auto on_commit = [](void* self, sqlite3* /*connection*/, const char* /*name*/, int log_pages) {
    static_cast<Checkpointer*>(self)->note_commit(log_pages);
    return SQLITE_OK;
  };
  sqlite3_wal_hook(brain_.database().handle(), on_commit, this);
}

Checkpointer::~Checkpointer() {
  sqlite3_wal_autocheckpoint(brain_.database().handle(), usual_log_pages);
}

void Checkpointer::note_commit(int log_pages) {
  log_pages_ = log_pages;
  if (background_.size() > 0) {
    return;
  }
  if (reserve_.is_disk_low() && log_pages >= log_pages_when_low) {
    // The log must not grow meanwhile, and only the loop's writes may use the reserve.
    checkpoint_on_loop();
  } else if (log_pages >= usual_log_pages) {
    background_.spawn(catch_up());
  }
}

// The log starts over only if all of it has been copied when a write begins, so the loop copies the last
// pages.
Async<> Checkpointer::catch_up() {
  int pages_left = std::numeric_limits<int>::max();
  for (bool is_gaining = true; is_gaining && pages_left > few_pages;) {
    const int copied = co_await copy_log(brain_);
    is_gaining = log_pages_ - copied < pages_left;
    pages_left = log_pages_ - copied;
  }
  checkpoint_on_loop();
}

// As in SQLite's own, a failure is left to the next commit, which tries again.
void Checkpointer::checkpoint_on_loop() {
  sqlite3_wal_checkpoint(brain_.database().handle(), "main");
}

}  // namespace engine::brain
