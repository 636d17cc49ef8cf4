#include "brain/brain.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include "brain/blank_brain.hpp"
#include "brain/brain_lock.hpp"

namespace engine::brain {
namespace {

Result<std::unique_ptr<Brain>> open_migrated(const fs::path& file, WorkerPool& workers, EventSink& sink,
                                             const std::vector<Migration>& migrations) try {
  const int latest = migrations.back().version;
  const bool is_copy_of_blank = copy_blank_brain(file, latest);
  auto lock = TRY(create_and_lock(file));
  auto brain = std::make_unique<Brain>(file, std::move(lock), workers);
  Database& database = brain->database();
  const auto version = TRY(checked_version(database, migrations));
  database.execute_script(
      "PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 8388608;"
      "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY");
  if (version < latest) {
    migrate(database, file, version, migrations);
  }
  if (const int before = is_copy_of_blank ? 0 : version; before < latest) {
    sink.report({.kind = "migration", .fields = {{"from", before}, {"to", latest}}});
  }
  return brain;
} catch (const StorageError& failure) {
  return fail(ErrorCode::unavailable, failure.what());
}

}  // namespace

Result<std::unique_ptr<Brain>> Brain::open(const fs::path& file, WorkerPool& workers, EventSink& sink,
                                           const std::vector<Migration>& migrations) {
  auto brain = open_migrated(file, workers, sink, migrations);
  if (!brain) {
    brain.error().message = fmt::format("cannot open the brain {}: {}", file.string(), brain.error().message);
  }
  return brain;
}

Brain::Brain(fs::path file, FileDescriptor lock, WorkerPool& workers)
    : file_(std::move(file)),
      lock_(std::move(lock)),
      workers_(workers),
      database_(file_, Database::Access::read_write) {}

void Brain::release_memory() {
  sqlite3_db_release_memory(database_.handle());
  const std::scoped_lock guard(readers_mutex_);
  idle_readers_.clear();
}

std::shared_ptr<Database> Brain::borrow_reader() {
  const std::scoped_lock guard(readers_mutex_);
  if (idle_readers_.empty()) {
    auto reader = std::make_unique<Database>(file_, Database::Access::read_only);
    reader->execute_script("PRAGMA busy_timeout = 5000; PRAGMA temp_store = MEMORY");
    idle_readers_.push_back(std::move(reader));
  }
  Database* borrowed = idle_readers_.back().release();
  idle_readers_.pop_back();
  return {borrowed, [this](Database* reader) {
            const std::scoped_lock return_guard(readers_mutex_);
            idle_readers_.emplace_back(reader);
          }};
}

}  // namespace engine::brain
