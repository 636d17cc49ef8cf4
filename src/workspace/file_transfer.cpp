#include "workspace/file_transfer.hpp"

#include <cerrno>
#include <system_error>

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
  return std::make_shared<Download>(std::move(file), facts.st_size);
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
  upload->draft_ = FileDescriptor(openat(upload->folder_.get(), upload->draft_name_.c_str(),
                                         O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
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
  if (fsync(draft_.get()) != 0 ||
      renameat(folder_.get(), draft_name_.c_str(), folder_.get(), path_.filename().c_str()) != 0) {
    return failure_at(path_);
  }
  fsync(open_beneath(folder_, ".", O_RDONLY).get());
  return {};
}

}  // namespace engine::workspace
