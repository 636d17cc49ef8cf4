#pragma once

// brain/ exists to own the one SQLite file: it locks, migrates and backs it up, and provides connections and
// transactions. The tables belong to the modules that use them.

#include <memory>
#include <mutex>
#include <vector>

#include "base/worker_pool.hpp"
#include "brain/database.hpp"
#include "brain/migrations.hpp"
#include "brain/transaction.hpp"
#include "types/event_sink.hpp"

namespace engine::brain {

/// The SQLite file, held by this process alone. Every write goes through `database()` on the event loop, so
/// the loop never waits for SQLite's lock; long reads go through `read`.
class Brain {
 public:
  /// Locks, creates and migrates as needed. A brain that is in use or from a newer release is refused
  /// untouched.
  static Result<std::unique_ptr<Brain>> open(const fs::path& file, WorkerPool& workers, EventSink& sink,
                                             const std::vector<Migration>& migrations = stock_migrations());

  Brain(fs::path file, FileDescriptor lock, WorkerPool& workers);

  /// The event loop's connection.
  Database& database() { return database_; }

  /// Calls `job(Database&)` on a worker, with a read-only connection of its own.
  template <class Job>
  auto read(Job job) {
    return workers_.run([this, job = std::move(job)]() mutable {
      const std::shared_ptr<Database> reader = borrow_reader();
      return job(*reader);
    });
  }

  /// The same, but the job sees the brain as it is now, however long it waits for a worker.
  template <class Job>
  Async<std::invoke_result_t<Job, Database&>> read_snapshot(Job job) {
    const std::shared_ptr<Database> reader = borrow_reader();
    const Transaction snapshot(*reader);
    // SQLite takes the snapshot at a transaction's first read.
    reader->query_integer("PRAGMA schema_version");
    co_return co_await workers_.run([&] { return job(*reader); });
  }

  /// Closes the readers that are not in use, and empties the cache of pages.
  void release_memory();

  [[nodiscard]] const fs::path& file() const { return file_; }

 private:
  /// The connection returns to the pool when the last copy of the pointer is destroyed.
  std::shared_ptr<Database> borrow_reader();

  fs::path file_;
  FileDescriptor lock_;
  WorkerPool& workers_;
  Database database_;
  std::mutex readers_mutex_;
  std::vector<std::unique_ptr<Database>> idle_readers_;
};

}  // namespace engine::brain
