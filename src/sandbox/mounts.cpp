#include "sandbox/mounts.hpp"

#include <algorithm>
#include <tuple>

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sandbox/helper/git/layout.hpp"

namespace engine::sandbox {
namespace {

struct Mount {
  enum class Kind { tmpfs, read_only, writable, copy };

  Kind kind;
  /// Inside the sandbox.
  std::string path;
  /// What is mounted or copied, as the `*at` calls take it: a path, or a descriptor and "".
  int source_descriptor = AT_FDCWD;
  std::string source_path;
};

/// In the order in which bubblewrap makes them.
std::vector<Mount> mounts_in(const net::ProcessSpec& spec) {
  std::vector<Mount> mounts;
  for (std::size_t index = 0; index < spec.arguments.size(); ++index) {
    const std::string& option = spec.arguments[index];
    const auto next_operand = [&] { return spec.arguments.at(++index); };
    if (option == "--symlink") {
      // Of all operands, only a link's target can look like an option.
      ++index;
    } else if (option == "--tmpfs") {
      mounts.push_back({.kind = Mount::Kind::tmpfs, .path = next_operand()});
    } else if (option == "--file" || option.starts_with("--bind") || option.starts_with("--ro-bind")) {
      Mount mount{.kind = option.starts_with("--bind") ? Mount::Kind::writable : Mount::Kind::read_only};
      mount.kind = option == "--file" ? Mount::Kind::copy : mount.kind;
      if (mount.kind == Mount::Kind::copy || option.ends_with("-fd")) {
        const auto number = static_cast<std::size_t>(std::stoi(next_operand()));
        mount.source_descriptor = number < spec.descriptors.size() ? spec.descriptors[number].get() : -1;
      } else {
        mount.source_path = next_operand();
      }
      mount.path = next_operand();
      mounts.push_back(std::move(mount));
    }
  }
  return mounts;
}

FileDescriptor open_in_root(const FileDescriptor& root, const std::string& path, unsigned flags) {
  const open_how how{.flags = flags | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS};
  return FileDescriptor(static_cast<int>(syscall(SYS_openat2, root.get(), path.c_str(), &how, sizeof how)));
}

/// It leaves the descriptor's position as it is.
std::optional<std::string> content_of_descriptor(int file) {
  struct stat facts{};
  if (fstat(file, &facts) != 0) {
    return std::nullopt;
  }
  std::string content(static_cast<std::size_t>(facts.st_size), '\0');
  if (pread(file, content.data(), content.size(), 0) != std::ssize(content)) {
    return std::nullopt;
  }
  return content;
}

bool is_in_place(const Mount& mount, const FileDescriptor& root) {
  if (mount.kind == Mount::Kind::copy) {
    const auto copy = content_of_descriptor(open_in_root(root, mount.path, O_RDONLY).get());
    return copy && copy == content_of_descriptor(mount.source_descriptor);
  }
  struct statx found{};
  if (statx(open_in_root(root, mount.path, O_PATH).get(), "", AT_EMPTY_PATH, STATX_INO, &found) != 0 ||
      (found.stx_attributes & STATX_ATTR_MOUNT_ROOT) == 0) {
    return false;
  }
  if (mount.kind == Mount::Kind::tmpfs) {
    return true;
  }
  // The mount keeps its inode alive, so no new file can have been given the same number.
  struct statx wanted{};
  return statx(mount.source_descriptor, mount.source_path.c_str(), AT_EMPTY_PATH, STATX_INO, &wanted) == 0 &&
         std::tie(found.stx_dev_major, found.stx_dev_minor, found.stx_ino) ==
             std::tie(wanted.stx_dev_major, wanted.stx_dev_minor, wanted.stx_ino);
}

}  // namespace

bool has_movable_mount_points(const net::ProcessSpec& spec) {
  const std::vector<Mount> mounts = mounts_in(spec);
  for (auto mount = mounts.rbegin(); mount != mounts.rend(); ++mount) {
    const auto holder = std::find_if(std::next(mount), mounts.rend(), [&](const Mount& earlier) {
      return helper::git::is_within(mount->path, earlier.path);
    });
    if (holder != mounts.rend() && holder->kind == Mount::Kind::writable &&
        mount->path.rfind('/') > holder->path.size()) {
      return true;
    }
  }
  return false;
}

bool has_mounts_of(const FileDescriptor& root, const net::ProcessSpec& spec) {
  const std::vector<Mount> mounts = mounts_in(spec);
  for (auto mount = mounts.begin(); mount != mounts.end(); ++mount) {
    const bool is_covered = std::any_of(std::next(mount), mounts.end(), [&](const Mount& later) {
      return helper::git::is_within(mount->path, later.path);
    });
    if (!is_covered && !is_in_place(*mount, root)) {
      return false;
    }
  }
  return true;
}

}  // namespace engine::sandbox
