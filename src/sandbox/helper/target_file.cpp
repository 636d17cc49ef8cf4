#include "sandbox/helper/target_file.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/random.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "sandbox/helper/file_version.hpp"
#include "sandbox/helper/system.hpp"

namespace engine::sandbox::helper {
namespace {

std::string reason_for(int cause) {
  switch (cause) {
    case ENOENT:
    case ENOTDIR:
      return "not_found";
    case EACCES:
    case EPERM:
    case EROFS:
    case EBUSY:
    case ELOOP:
      return "permission_denied";
    default:
      return "io_error";
  }
}

std::string draft_name() {
  std::uint64_t random = 0;
  require(getrandom(&random, sizeof random, 0) > 0, "get random bytes");
  return ".engine-draft-" + std::to_string(random);
}

/// Extended attributes include the access control list. Those that this user may not set are left out.
void copy_attributes(int from, int to) {
  std::string names(XATTR_LIST_MAX, '\0');
  std::string value(XATTR_SIZE_MAX, '\0');
  const char* end = names.data() + std::max<ssize_t>(flistxattr(from, names.data(), names.size()), 0);
  for (const char* name = names.data(); name < end; name += std::strlen(name) + 1) {
    if (const ssize_t size = fgetxattr(from, name, value.data(), value.size()); size >= 0) {
      fsetxattr(to, name, value.data(), static_cast<std::size_t>(size), 0);
    }
  }
}

}  // namespace

TargetFile::TargetFile(std::string path, Absent absent)
    : path_(std::move(path)), folder_(open("/", O_PATH | O_DIRECTORY)) {
  std::size_t start = 1;
  for (std::size_t end = 0; (end = path_.find('/', start)) != std::string::npos; start = end + 1) {
    enter(path_.substr(start, end - start), absent);
  }
  name_ = path_.substr(start);
  exists_ = fstatat(folder_, name_.c_str(), &facts_, AT_SYMLINK_NOFOLLOW) == 0;
  if (!exists_ && (errno != ENOENT || absent == Absent::refuse)) {
    die_of(errno);
  }
  if (exists_ && !S_ISREG(facts_.st_mode)) {
    die("not_a_file: " + path_ +
        (S_ISDIR(facts_.st_mode) ? " is a folder; list it with find" : " is a pipe, socket, device or link"));
  }
}

void TargetFile::enter(const std::string& folder, Absent absent) {
  if (absent == Absent::create && faccessat(folder_, folder.c_str(), F_OK, 0) != 0 &&
      mkdirat(folder_, folder.c_str(), 0777) != 0 && errno != EEXIST) {
    die_of(errno);
  }
  const int inner = openat(folder_, folder.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW);
  if (inner < 0) {
    die_of(errno);
  }
  close(folder_);
  folder_ = inner;
}

int TargetFile::open_to_read() const {
  // The open must not block, in case the file has just become a pipe.
  const int file = openat(folder_, name_.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  if (file < 0) {
    die_of(errno);
  }
  return file;
}

std::string TargetFile::replace(std::string_view content) const {
  // A rename would get past a read-only mode.
  if (exists_ && faccessat(folder_, name_.c_str(), W_OK, AT_EACCESS) != 0) {
    die_of(errno);
  }
  const std::string draft = draft_name();
  const int file = openat(folder_, draft.c_str(), O_RDWR | O_CREAT | O_EXCL, exists_ ? 0600 : 0666);
  if (file < 0) {
    die_of(errno);
  }
  if (exists_) {
    // This succeeds only for a group that this user is in.
    [[maybe_unused]] const int refused = fchown(file, facts_.st_uid, facts_.st_gid);
    copy_attributes(open_to_read(), file);
  }
  const bool is_written =
      write_to(file, content) && (!exists_ || fchmod(file, facts_.st_mode & 07777U) == 0) && fsync(file) == 0;
  std::string version = is_written ? file_version(file) : "";
  const bool is_replaced = is_written && swap_in(draft);
  const int cause = errno;
  unlinkat(folder_, draft.c_str(), 0);
  if (!is_replaced && cause == EEXIST) {
    die("file_changed: " + path_ + " changed during this call, and was not overwritten; try again");
  }
  if (!is_replaced) {
    die_of(cause);
  }
  fsync(openat(folder_, ".", O_RDONLY));
  return version;
}

bool TargetFile::is_as_found(const std::string& name) const {
  struct stat now{};
  if (fstatat(folder_, name.c_str(), &now, AT_SYMLINK_NOFOLLOW) != 0) {
    return !exists_;
  }
  return exists_ && now.st_ino == facts_.st_ino && now.st_size == facts_.st_size &&
         now.st_mtim.tv_sec == facts_.st_mtim.tv_sec && now.st_mtim.tv_nsec == facts_.st_mtim.tv_nsec;
}

/// Sets errno to EEXIST if someone else has saved the file. The two files are exchanged, so that even a save
/// which came just after the check can be seen and put back.
bool TargetFile::swap_in(const std::string& draft) const {
  const auto rename_with = [&](unsigned flags) {
    return renameat2(folder_, draft.c_str(), folder_, name_.c_str(), flags) == 0;
  };
  if (is_as_found(name_)) {
    if (!rename_with(exists_ ? RENAME_EXCHANGE : RENAME_NOREPLACE)) {
      // Some file systems, such as NFS, have neither flag.
      return errno == EINVAL && rename_with(0);
    }
    if (is_as_found(draft)) {
      return true;
    }
    rename_with(RENAME_EXCHANGE);
  }
  errno = EEXIST;
  return false;
}

void TargetFile::die_of(int cause) const {
  die(reason_for(cause) + ": " + path_ + ": " + std::strerror(cause));
}

}  // namespace engine::sandbox::helper
