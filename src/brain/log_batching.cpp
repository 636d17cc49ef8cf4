#include "brain/log_batching.hpp"

#include <algorithm>
#include <span>
#include <string>

#include <sqlite3.h>

namespace engine::brain {
namespace {

/// SQLite's own VFS takes less than 128 KiB in one write.
constexpr std::size_t max_batch_bytes = 120U << 10U;
/// The first of the locks in the log's index. See "WAL-mode File Format" in SQLite's documentation.
constexpr int write_lock = 0;

/// The writes to a log that have been accepted and not yet made.
struct Batch {
  sqlite3_file* database = nullptr;
  sqlite3_int64 offset = 0;
  std::string bytes;
  /// The last frame header was not that of a commit.
  bool is_open = false;
};

/// Follows the data of the VFS below in each open database and log.
struct BatchedFile {
  const sqlite3_io_methods* below;
  sqlite3_io_methods methods;
  /// A log owns it, and its database points to it too.
  Batch* batch;
};

// Its other methods need `pAppData` for themselves, so this cannot be kept there.
sqlite3_vfs* vfs_below = nullptr;

BatchedFile& batched(sqlite3_file* file) {
  return *reinterpret_cast<BatchedFile*>(reinterpret_cast<char*>(file) + vfs_below->szOsFile);
}

int flush_log(sqlite3_file* log) {
  Batch& batch = *batched(log).batch;
  if (batch.bytes.empty()) {
    return SQLITE_OK;
  }
  const int size = static_cast<int>(batch.bytes.size());
  const int status = batched(log).below->xWrite(log, batch.bytes.data(), size, batch.offset);
  if (status == SQLITE_OK) {
    batch.bytes.clear();
  }
  return status;
}

int write_log(sqlite3_file* log, const void* data, int size, sqlite3_int64 offset) {
  constexpr int frame_header_bytes = 24;
  const std::span bytes(static_cast<const char*>(data), static_cast<std::size_t>(size));
  Batch& batch = *batched(log).batch;
  if (size == frame_header_bytes) {
    // The second field is the database's size in a commit's last frame, and zero in all others.
    batch.is_open = std::ranges::count(bytes.subspan(4, 4), 0) == 4;
  }
  const bool follows = offset == batch.offset + std::ssize(batch.bytes);
  if (!batch.is_open || !follows || batch.bytes.size() + bytes.size() > max_batch_bytes) {
    if (const int status = flush_log(log); status != SQLITE_OK) {
      return status;
    }
  }
  if (!batch.is_open) {
    return batched(log).below->xWrite(log, data, size, offset);
  }
  if (batch.bytes.empty()) {
    batch.offset = offset;
  }
  batch.bytes.append(bytes.data(), bytes.size());
  return SQLITE_OK;
}

/// Calls a method of the VFS below, once the file has all that SQLite takes it to have.
template <auto Method, class... Arguments>
int after_flush(sqlite3_file* log, Arguments... arguments) {
  const int status = flush_log(log);
  return status == SQLITE_OK ? (batched(log).below->*Method)(log, arguments...) : status;
}

int close_log(sqlite3_file* log) {
  const std::unique_ptr<Batch> batch(batched(log).batch);
  batched(batch->database).batch = nullptr;
  return batched(log).below->xClose(log);
}

/// What is left when a writer lets go was rolled back, and must not land on another writer's commit.
int lock_log_index(sqlite3_file* database, int first, int count, int flags) {
  Batch* batch = batched(database).batch;
  if (batch != nullptr && first == write_lock && (flags & SQLITE_SHM_UNLOCK) != 0) {
    batch->bytes.clear();
    batch->is_open = false;
  }
  return batched(database).below->xShmLock(database, first, count, flags);
}

int open_batched(sqlite3_vfs* /*vfs*/, const char* name, sqlite3_file* file, int flags, int* granted) {
  const int status = vfs_below->xOpen(vfs_below, name, file, flags, granted);
  if (status != SQLITE_OK || (flags & (SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_WAL)) == 0) {
    return status;
  }
  BatchedFile& own = batched(file) = {file->pMethods, *file->pMethods, nullptr};
  file->pMethods = &own.methods;
  if ((flags & SQLITE_OPEN_WAL) == 0) {
    own.methods.xShmLock = lock_log_index;
    return SQLITE_OK;
  }
  own.batch = new Batch{.database = sqlite3_database_file_object(name)};
  batched(own.batch->database).batch = own.batch;
  own.methods.xWrite = write_log;
  own.methods.xRead = after_flush<&sqlite3_io_methods::xRead>;
  own.methods.xSync = after_flush<&sqlite3_io_methods::xSync>;
  own.methods.xTruncate = after_flush<&sqlite3_io_methods::xTruncate>;
  own.methods.xFileSize = after_flush<&sqlite3_io_methods::xFileSize>;
  own.methods.xClose = close_log;
  return SQLITE_OK;
}

}  // namespace

LogBatching::LogBatching() : vfs_(std::make_unique<sqlite3_vfs>(*sqlite3_vfs_find(nullptr))) {
  vfs_below = sqlite3_vfs_find(nullptr);
  vfs_->zName = "batching";
  vfs_->szOsFile += sizeof(BatchedFile);
  vfs_->xOpen = open_batched;
  sqlite3_vfs_register(vfs_.get(), 1);
}

LogBatching::~LogBatching() {
  sqlite3_vfs_unregister(vfs_.get());
  sqlite3_vfs_register(vfs_below, 1);
}

}  // namespace engine::brain
