#include "brain/blank_brain.hpp"

#include <algorithm>
#include <array>

#include <endian.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "brain/migrations.hpp"

namespace engine::brain {
namespace {

/// SQLite would apply a deleted brain's log to the copy. Beside an empty file it discards that log.
bool has_traces_of_brain(const fs::path& file) {
  return std::ranges::any_of(std::array{"", "-wal", "-journal"}, [&](const char* suffix) {
    return access((file.native() + suffix).c_str(), F_OK) == 0;
  });
}

/// A blank that was cut short would leave a brain that even a sound installation cannot open.
bool is_whole(const FileDescriptor& blank) {
  // These are places in SQLite's header, whose numbers have their high byte first.
  constexpr off_t page_size_at = 16;
  constexpr off_t page_count_at = 28;
  std::uint16_t page_size = 0;
  std::uint32_t page_count = 0;
  struct stat facts{};
  return pread(blank.get(), &page_size, sizeof page_size, page_size_at) > 0 &&
         pread(blank.get(), &page_count, sizeof page_count, page_count_at) > 0 &&
         fstat(blank.get(), &facts) == 0 && facts.st_size == off_t{be16toh(page_size)} * be32toh(page_count);
}

bool copy_and_sync(const FileDescriptor& from, const FileDescriptor& to) {
  constexpr std::size_t step_bytes = 1U << 20U;
  ssize_t copied = 0;
  do {
    copied = sendfile(to.get(), from.get(), nullptr, step_bytes);
  } while (copied > 0);
  return copied == 0 && fdatasync(to.get()) == 0;
}

}  // namespace

// SQLite syncs the folder, and with it the new name, before the first commit.
bool copy_blank_brain(const fs::path& file, int version) {
  if (has_traces_of_brain(file)) {
    return false;
  }
  const fs::path path =
      program_folder().parent_path() / fmt::format("lib/engine/blank-{:04}.sqlite", version);
  const FileDescriptor blank(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const FileDescriptor copy(open(file.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600));
  const std::string unnamed = fmt::format("/proc/self/fd/{}", copy.get());
  return blank.is_open() && is_whole(blank) && copy.is_open() && copy_and_sync(blank, copy) &&
         linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, file.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

// An Engine may start during a build, and must not copy half a file.
void write_blank_brain(const fs::path& file) {
  const fs::path draft = file.native() + ".draft";
  fs::remove(draft);
  {
    Database database(draft, Database::Access::read_write);
    database.execute_script("PRAGMA foreign_keys = ON");
    apply_migrations(database, 0, stock_migrations());
    database.execute_script("VACUUM; PRAGMA journal_mode = WAL");
  }
  fs::rename(draft, file);
}

}  // namespace engine::brain
