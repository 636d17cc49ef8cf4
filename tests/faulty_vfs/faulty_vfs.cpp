// Preloaded into the Engine, this becomes SQLite's default VFS. It fails the commit that a test asks for, and
// logs each change to a file, from which tests/blackbox/reliability/disk.py works out what a power cut may
// leave.

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <utility>

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/mman.h>
#include <unistd.h>

namespace {

// NOLINTNEXTLINE(performance-enum-size): the test writes it
enum class Fault : std::int32_t { none, write_fails_once, sync_fails_once, disk_stays_full, power_cut };

/// The file that FAULTY_VFS_CONTROL names. The fault has struck once the count is below zero.
struct Control {
  Fault fault;
  std::int32_t commits_left;
};

/// `found` has a file's content when this process first opens it.
enum class Operation : std::uint8_t { found, write, truncate, remove, sync, sync_folder };

/// Follows the real VFS's own data in each open file.
struct Extra {
  const char* name;
  const sqlite3_io_methods* real;
  sqlite3_io_methods methods;
  bool is_log;
  /// The real VFS also syncs the folder, the first time that it syncs a log or a journal.
  bool syncs_folder;
};

Control* control = nullptr;
sqlite3_vfs* real_vfs = nullptr;
int operation_log = -1;

Extra& extra_of(sqlite3_file* file) {
  return *reinterpret_cast<Extra*>(reinterpret_cast<char*>(file) + real_vfs->szOsFile);
}

/// One write appends it, so that those of several threads do not mix.
void log_operation(Operation operation, std::string_view name, sqlite3_int64 offset = 0,
                   std::string_view bytes = "") {
  const std::array<std::int64_t, 4> header{static_cast<std::int64_t>(operation), offset, std::ssize(name),
                                           std::ssize(bytes)};
  std::string entry(reinterpret_cast<const char*>(header.data()), sizeof header);
  entry.append(name).append(bytes);
  if (write(operation_log, entry.data(), entry.size()) != std::ssize(entry)) {
    std::abort();
  }
}

/// The header of a log frame has the database's size in its second field only if the frame ends a commit.
bool ends_commit(std::span<const char> written) {
  constexpr std::size_t frame_header_bytes = 24;
  return written.size() == frame_header_bytes &&
         std::ranges::any_of(written.subspan(4, 4), [](char byte) { return byte != 0; });
}

bool strikes(Fault fault) {
  return control->fault == fault && control->commits_left-- == 0;
}

int write_or_fail(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset) {
  const Extra& extra = extra_of(file);
  if (control->fault == Fault::disk_stays_full && control->commits_left < 0) {
    return SQLITE_FULL;
  }
  if (extra.is_log && ends_commit({static_cast<const char*>(bytes), static_cast<std::size_t>(size)})) {
    if (strikes(Fault::power_cut)) {
      std::raise(SIGKILL);
    }
    if (strikes(Fault::write_fails_once)) {
      return SQLITE_IOERR_WRITE;
    }
    if (strikes(Fault::disk_stays_full)) {
      return SQLITE_FULL;
    }
  }
  log_operation(Operation::write, extra.name, offset,
                {static_cast<const char*>(bytes), static_cast<std::size_t>(size)});
  return extra.real->xWrite(file, bytes, size, offset);
}

int truncate_file(sqlite3_file* file, sqlite3_int64 size) {
  log_operation(Operation::truncate, extra_of(file).name, size);
  return extra_of(file).real->xTruncate(file, size);
}

/// The real disk need not sync, since its power is never cut.
int sync_or_fail(sqlite3_file* file, int /*flags*/) {
  if (strikes(Fault::sync_fails_once)) {
    return SQLITE_IOERR_FSYNC;
  }
  log_operation(Operation::sync, extra_of(file).name);
  if (std::exchange(extra_of(file).syncs_folder, false)) {
    log_operation(Operation::sync_folder, extra_of(file).name);
  }
  return SQLITE_OK;
}

int remove_file(sqlite3_vfs* /*vfs*/, const char* name, int syncs_folder) {
  log_operation(Operation::remove, name);
  if (syncs_folder != 0) {
    log_operation(Operation::sync_folder, name);
  }
  return real_vfs->xDelete(real_vfs, name, 0);
}

/// It reads through SQLite, since closing another descriptor of the file would drop SQLite's locks.
void log_first_content(const char* name, sqlite3_file* file) {
  static std::mutex mutex;
  static std::set<std::string> names;
  const std::scoped_lock guard(mutex);
  if (names.emplace(name).second) {
    sqlite3_int64 size = 0;
    file->pMethods->xFileSize(file, &size);
    std::string content(static_cast<std::size_t>(size), '\0');
    file->pMethods->xRead(file, content.data(), static_cast<int>(size), 0);
    log_operation(Operation::found, name, 0, content);
  }
}

int open_file(sqlite3_vfs* /*vfs*/, const char* name, sqlite3_file* file, int flags, int* granted) {
  constexpr int lasting_files = SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_MAIN_JOURNAL | SQLITE_OPEN_WAL;
  const int status = real_vfs->xOpen(real_vfs, name, file, flags, granted);
  if (status == SQLITE_OK && (flags & lasting_files) != 0) {
    log_first_content(name, file);
    Extra& extra = extra_of(file);
    extra = {name, file->pMethods, *file->pMethods, (flags & SQLITE_OPEN_WAL) != 0,
             (flags & SQLITE_OPEN_MAIN_DB) == 0};
    extra.methods.xWrite = write_or_fail;
    extra.methods.xTruncate = truncate_file;
    extra.methods.xSync = sync_or_fail;
    file->pMethods = &extra.methods;
  }
  return status;
}

[[gnu::constructor]] void install() {
  // Not for the Engine's children.
  unsetenv("LD_PRELOAD");
  const char* path = std::getenv("FAULTY_VFS_CONTROL");
  if (path == nullptr) {
    return;
  }
  const int file = open(path, O_RDWR | O_CLOEXEC);
  control =
      static_cast<Control*>(mmap(nullptr, sizeof(Control), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
  close(file);
  operation_log = open((std::string(path) + ".log").c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);

  real_vfs = sqlite3_vfs_find(nullptr);
  static sqlite3_vfs faulty = *real_vfs;
  faulty.zName = "faulty";
  faulty.szOsFile += sizeof(Extra);
  faulty.xOpen = open_file;
  faulty.xDelete = remove_file;
  sqlite3_vfs_register(&faulty, 1);
}

}  // namespace
