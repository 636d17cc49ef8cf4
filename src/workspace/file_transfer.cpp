#include "workspace/file_transfer.hpp"

#include <cerrno>
#include <set>
#include <system_error>

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/ids.hpp"

namespace engine::workspace {
namespace {

constexpr std::uint64_t part_bytes = 256U << 10U;

ErrorCode code_for(int cause) {
  switch (cause) {
    case ENOENT:
      return ErrorCode::not_found;
    case ENOTEMPTY:
    case EBUSY:
      return ErrorCode::conflict;
    case EACCES:
    case EPERM:
    case EROFS:
    case ELOOP:
      return ErrorCode::permission_denied;
    case ENOTDIR:
    case EISDIR:
    case ENAMETOOLONG:
    case ENXIO:
      return ErrorCode::validation_failed;
    default:
      return ErrorCode::unavailable;
  }
}

std::unexpected<Error> failure_at(const fs::path& path) {
  const int cause = errno;
  return fail(code_for(cause),
              fmt::format("`path` {}: {}", path.string(), std::generic_category().message(cause)),
              {{"field", "path"}});
}

std::unexpected<Error> not_a_file(const fs::path& path) {
  return fail(ErrorCode::validation_failed,
              fmt::format("`path` {} is a folder, pipe, socket or device, and not a file", path.string()),
              {{"field", "path"}});
}

FileDescriptor open_beneath(const FileDescriptor& folder, const fs::path& path, unsigned flags) {
  open_how how{.flags = flags | O_CLOEXEC, .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS};
  return FileDescriptor(static_cast<int>(syscall(SYS_openat2, folder.get(), path.c_str(), &how, sizeof how)));
}

FileDescriptor top_folder() {
  return FileDescriptor(open("/", O_PATH | O_CLOEXEC));
}

Result<FileDescriptor> create_folders(const fs::path& path) {
  FileDescriptor folder = top_folder();
  for (const fs::path& name : path.relative_path()) {
    FileDescriptor inner = open_beneath(folder, name, O_PATH | O_DIRECTORY);
    if (!inner.is_open() && errno == ENOENT &&
        (mkdirat(folder.get(), name.c_str(), 0777) == 0 || errno == EEXIST)) {
      inner = open_beneath(folder, name, O_PATH | O_DIRECTORY);
    }
    if (!inner.is_open()) {
      return failure_at(path);
    }
    folder = std::move(inner);
  }
  return folder;
}

EntryType type_of(const struct stat& facts) {
  switch (facts.st_mode & S_IFMT) {
    case S_IFREG:
      return EntryType::file;
    case S_IFDIR:
      return EntryType::directory;
    case S_IFLNK:
      return EntryType::symlink;
    default:
      return EntryType::other;
  }
}

}  // namespace

Result<std::shared_ptr<Download>> Download::open(const fs::path& path) {
  // Opening a pipe would otherwise wait for a writer.
  FileDescriptor file = open_beneath(top_folder(), path.relative_path(), O_RDONLY | O_NONBLOCK | O_NOCTTY);
  struct stat facts{};
  if (!file.is_open() || fstat(file.get(), &facts) != 0) {
    return failure_at(path);
  }
  if (!S_ISREG(facts.st_mode)) {
    return not_a_file(path);
  }
  return std::make_shared<Download>(std::move(file), facts.st_size,
                                    fmt::format("{:x}-{:x}-{:x}.{:x}", facts.st_ino, facts.st_size,
                                                facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec));
}

void Download::narrow_to(std::uint64_t first, std::uint64_t count) {
  lseek(file_.get(), static_cast<off_t>(first), SEEK_SET);
  unread_ = count;
}

std::string Download::read_some() {
  std::string part(std::min(unread_, part_bytes), '\0');
  const ssize_t count = read(file_.get(), part.data(), part.size());
  if (count <= 0 && unread_ > 0) {
    throw std::runtime_error("a file became shorter or unreadable while it was sent");
  }
  part.resize(static_cast<std::size_t>(count));
  unread_ -= part.size();
  return part;
}

Result<std::unique_ptr<Upload>> Upload::begin(const fs::path& path) {
  auto folder = TRY(create_folders(path.parent_path()));
  const fs::path name = path.filename();
  struct stat facts{};
  const bool exists = fstatat(folder.get(), name.c_str(), &facts, AT_SYMLINK_NOFOLLOW) == 0;
  if (exists && !S_ISREG(facts.st_mode)) {
    return not_a_file(path);
  }
  // A rename would get past a read-only mode.
  if (exists ? faccessat(folder.get(), name.c_str(), W_OK, AT_EACCESS) != 0 : errno != ENOENT) {
    return failure_at(path);
  }
  auto upload = std::make_unique<Upload>(path, std::move(folder));
  const int place = upload->folder_.get();
  // A draft without a name is gone if the Engine is killed. Some file systems, such as NFS, have none.
  upload->draft_ = FileDescriptor(openat(place, ".", O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666));
  upload->is_named_ = !upload->draft_.is_open();
  if (upload->is_named_) {
    upload->draft_ = FileDescriptor(
        openat(place, upload->draft_name_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  }
  if (!upload->draft_.is_open() || (exists && fchmod(upload->draft_.get(), facts.st_mode & 0777U) != 0)) {
    return failure_at(path);
  }
  return upload;
}

Upload::Upload(fs::path path, FileDescriptor folder)
    : path_(std::move(path)), folder_(std::move(folder)), draft_name_(new_id(".engine-draft")) {}

Upload::~Upload() {
  unlinkat(folder_.get(), draft_name_.c_str(), 0);
}

Result<> Upload::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(draft_.get(), bytes.data(), bytes.size());
    if (count < 0) {
      return failure_at(path_);
    }
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return {};
}

Result<> Upload::commit() {
  const std::string unnamed = "/proc/self/fd/" + std::to_string(draft_.get());
  if (fsync(draft_.get()) != 0 ||
      (!is_named_ &&
       linkat(AT_FDCWD, unnamed.c_str(), folder_.get(), draft_name_.c_str(), AT_SYMLINK_FOLLOW) != 0) ||
      renameat(folder_.get(), draft_name_.c_str(), folder_.get(), path_.filename().c_str()) != 0) {
    return failure_at(path_);
  }
  fsync(open_beneath(folder_, ".", O_RDONLY).get());
  return {};
}

Result<std::vector<FolderEntry>> list_folder(const fs::path& path, std::size_t limit,
                                             const std::function<bool(const std::string& name)>& is_wanted) {
  FileDescriptor folder = open_beneath(top_folder(), "." / path.relative_path(), O_RDONLY | O_DIRECTORY);
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(folder.is_open() ? fdopendir(folder.get()) : nullptr,
                                                    closedir);
  if (listing == nullptr) {
    return failure_at(path);
  }
  folder.release();
  std::set<std::string> names;
  while (const dirent* entry = readdir(listing.get())) {
    if (const std::string name = entry->d_name; name != "." && name != ".." && is_wanted(name)) {
      names.insert(name);
    }
    if (names.size() > limit) {
      names.erase(std::prev(names.end()));
    }
  }
  std::vector<FolderEntry> entries;
  for (const std::string& name : names) {
    // One that has gone meanwhile is still listed, since a short page would pass for the last.
    struct stat facts{};
    fstatat(dirfd(listing.get()), name.c_str(), &facts, AT_SYMLINK_NOFOLLOW);
    const EntryType type = type_of(facts);
    entries.push_back(
        {name, type, type == EntryType::file ? static_cast<std::uint64_t>(facts.st_size) : 0,
         from_microseconds((facts.st_mtim.tv_sec * 1'000'000) + (facts.st_mtim.tv_nsec / 1000))});
  }
  return entries;
}

Result<> remove_entry(const fs::path& path) {
  const FileDescriptor folder =
      open_beneath(top_folder(), "." / path.parent_path().relative_path(), O_PATH | O_DIRECTORY);
  const fs::path name = path.filename();
  const bool is_removed =
      folder.is_open() && (unlinkat(folder.get(), name.c_str(), 0) == 0 ||
                           (errno == EISDIR && unlinkat(folder.get(), name.c_str(), AT_REMOVEDIR) == 0));
  if (!is_removed) {
    return failure_at(path);
  }
  return {};
}

}  // namespace engine::workspace
