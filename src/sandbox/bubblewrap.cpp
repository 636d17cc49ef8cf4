#include "sandbox/bubblewrap.hpp"

#include <array>
#include <cerrno>
#include <set>

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/openat2.h>
#include <re2/re2.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/json.hpp"

namespace engine::sandbox {
namespace {

constexpr const char* helper_inside = "/.engine-sandbox";
constexpr std::array git_settings{"config", "config.worktree"};
/// Bubblewrap's time grows with the square of the mounts. Past this many records of other worktrees, one
/// mount covers them all, and no worktree can be added.
constexpr std::size_t max_mounted_records = 64;
/// The size limit of each tmpfs.
constexpr const char* tmpfs_bytes = "536870912";

void add(net::ProcessSpec& spec, std::initializer_list<std::string> arguments) {
  spec.arguments.insert(spec.arguments.end(), arguments);
}

/// Returns the number that the child will know it by.
std::string pass_descriptor(net::ProcessSpec& spec, FileDescriptor descriptor) {
  spec.descriptors.push_back(std::move(descriptor));
  return std::to_string(spec.descriptors.size() - 1);
}

/// By default only bubblewrap's caller can enter the parent folders, but the helper may become another user.
void make_parents(net::ProcessSpec& spec, const fs::path& path) {
  const std::array<std::string, 2> option{"--dir", path.parent_path()};
  if (std::ranges::search(spec.arguments, option).empty()) {
    add(spec, {option[0], option[1]});
  }
}

/// Java takes the home folder from here, and not from $HOME. No other home is in the sandbox.
FileDescriptor with_sandbox_home(FileDescriptor passwd) {
  static const RE2 home(R"((?m)^((?:[^:\n]*:){5})[^:\n]*)", RE2::Latin1);
  std::string users = read_whole_file("/etc/passwd").value_or("");
  RE2::GlobalReplace(&users, home, "\\1" + folders_in_bubblewrap().home.native());
  FileDescriptor copy(memfd_create("passwd", MFD_CLOEXEC));
  const bool is_written = pwrite(copy.get(), users.data(), users.size(), 0) == std::ssize(users);
  return is_written ? std::move(copy) : std::move(passwd);
}

/// Bubblewrap reads the whole mount table for every bind, so a small file is much quicker to copy than to
/// mount.
bool copy_if_small_setting(net::ProcessSpec& spec, const fs::path& path) {
  constexpr off_t max_copied_bytes = 256 << 10;
  if (!path.native().starts_with("/etc/")) {
    return false;
  }
  FileDescriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  struct stat facts{};
  if (fstat(file.get(), &facts) != 0 || !S_ISREG(facts.st_mode) || (facts.st_mode & S_IROTH) == 0 ||
      facts.st_size > max_copied_bytes) {
    return false;
  }
  if (path == "/etc/passwd") {
    file = with_sandbox_home(std::move(file));
  }
  const std::string permissions = fmt::format("{:04o}", facts.st_mode & 0755U);
  add(spec, {"--perms", permissions, "--file", pass_descriptor(spec, std::move(file)), path});
  return true;
}

FileDescriptor open_without_links(const fs::path& path) {
  const open_how how{.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
  return FileDescriptor(static_cast<int>(syscall(SYS_openat2, AT_FDCWD, path.c_str(), &how, sizeof how)));
}

/// Mounts by descriptor, since a running command could swap the name for a link. A name that does not exist
/// is left alone: a mount point would appear on the host.
bool mount_in_place(net::ProcessSpec& spec, const char* option, const fs::path& path) {
  FileDescriptor file = open_without_links(path);
  if (!file.is_open()) {
    // On an unexpected error, pass a bad descriptor so that bubblewrap fails rather than runs unprotected.
    if (errno != ENOENT && errno != ENOTDIR && errno != ELOOP && errno != EACCES) {
      add(spec, {option, "-1", path});
    }
    return false;
  }
  add(spec, {option, pass_descriptor(spec, std::move(file)), path});
  return true;
}

void mount_grant(net::ProcessSpec& spec, const Grant& grant) {
  make_parents(spec, grant.path);
  if (grant.kind == Grant::Kind::read && copy_if_small_setting(spec, grant.path)) {
    return;
  }
  if (grant.may_be_swapped) {
    mount_in_place(spec, grant.kind == Grant::Kind::write ? "--bind-fd" : "--ro-bind-fd", grant.path);
    return;
  }
  switch (grant.kind) {
    case Grant::Kind::link:
      return add(spec, {"--symlink", grant.target, grant.path});
    case Grant::Kind::read:
      return add(spec, {"--ro-bind-try", grant.path, grant.path});
    case Grant::Kind::write:
      return add(spec, {"--bind", grant.path, grant.path});
  }
}

/// Mounts a private folder, and then the grants that lie in it, such as a root under /tmp.
void mount_private(net::ProcessSpec& spec, const fs::path& inside, const fs::path& source, const View& view) {
  make_parents(spec, inside);
  if (source.empty()) {
    add(spec, {"--perms", "1777", "--size", tmpfs_bytes, "--tmpfs", inside});
  } else {
    add(spec, {"--bind", source, inside});
  }
  // The folders that lead to a grant get a file system of their own. Left in the task's folder, a command
  // could swap them for links, which the next bubblewrap would follow.
  std::set<fs::path> tmpfs_folders;
  for (const Grant& grant : view.grants) {
    if (!is_within(grant.path, inside)) {
      continue;
    }
    const fs::path top_folder = inside / *grant.path.lexically_relative(inside).begin();
    const bool is_nested = grant.path != inside && grant.path != top_folder;
    if (is_nested && !view.shows(top_folder) && tmpfs_folders.insert(top_folder).second) {
      add(spec, {"--tmpfs", top_folder});
    }
    if (is_nested || grant.kind == Grant::Kind::write ||
        (grant.kind == Grant::Kind::read && grant.path != inside)) {
      mount_grant(spec, grant);
    }
  }
  for (const fs::path& top_folder : tmpfs_folders) {
    add(spec, {"--remount-ro", top_folder});
  }
}

/// Git runs what these files name, on the host too. As a mount point, `.git` cannot be renamed away.
void protect_git(net::ProcessSpec& spec, const fs::path& git) {
  std::error_code absent;
  if (!fs::is_directory(git, absent)) {
    mount_in_place(spec, "--ro-bind-fd", git);
  } else if (mount_in_place(spec, "--bind-fd", git)) {
    mount_in_place(spec, "--ro-bind-fd", git / "hooks");
    for (const char* name : git_settings) {
      mount_in_place(spec, "--ro-bind-fd", git / name);
    }
  }
}

/// The helper also runs on the host, so a workspace that holds it must not be able to replace it.
void protect_helper(net::ProcessSpec& spec, const fs::path& helper, const fs::path& workspace) {
  fs::path reached = workspace;
  for (const fs::path& part : helper.lexically_relative(workspace)) {
    reached /= part;
    mount_in_place(spec, reached == helper ? "--ro-bind-fd" : "--bind-fd", reached);
  }
}

void close_folder(net::ProcessSpec& spec, const fs::path& folder) {
  add(spec, {"--perms", "0000", "--tmpfs", folder, "--remount-ro", folder});
}

/// A sparse file that nobody may read. It has the size and time of the real one, so that git finds that
/// unchanged and does not try to read it. If it cannot be made, bubblewrap fails.
fs::path stand_in_for(const struct stat& real, const fs::path& folder) {
  const mode_t mode = real.st_mode & S_IXUSR;
  fs::path path = folder / fmt::format("{}-{}-{:o}", real.st_size, real.st_mtim.tv_sec, mode);
  std::error_code shows_in_bubblewrap;
  fs::create_directories(folder, shows_in_bubblewrap);
  const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  const std::array times{real.st_mtim, real.st_mtim};
  if (file.is_open() && ftruncate(file.get(), real.st_size) == 0) {
    futimens(file.get(), times.data());
  }
  return path;
}

void close_path(net::ProcessSpec& spec, const fs::path& path, const fs::path& stand_ins) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    return;
  }
  if (S_ISDIR(status.st_mode)) {
    close_folder(spec, path);
  } else {
    add(spec, {"--ro-bind", stand_in_for(status, stand_ins), path});
  }
}

void protect_other_checkouts(net::ProcessSpec& spec, const Repository& repository, const View& view) {
  const auto mount_if_shown = [&](const char* option, const fs::path& path) {
    if (view.shows(path)) {
      mount_in_place(spec, option, path);
    }
  };
  std::vector<fs::path> foreign = repository.foreign_paths();
  if (repository.foreign_records.size() > max_mounted_records) {
    const fs::path records = repository.folder / "worktrees";
    std::erase_if(foreign, [&](const fs::path& path) { return path.parent_path() == records; });
    mount_if_shown("--ro-bind-fd", records);
    for (const fs::path& record : repository.own_records) {
      mount_if_shown("--bind-fd", record);
    }
  }
  for (const fs::path& path : foreign) {
    mount_if_shown("--ro-bind-fd", path);
  }
}

/// A folder cannot be renamed while it is a mount point anywhere in the namespace. Mounting on it in a second
/// view, which is then covered, leaves no boundary in the first that would make renames into it fail.
void pin_folders(net::ProcessSpec& spec, const std::vector<fs::path>& folders, const View& view) {
  const fs::path cover = "/.pinned";
  int count = 0;
  for (const fs::path& folder : folders) {
    FileDescriptor parent = open_without_links(folder.parent_path());
    if (view.shows(folder) && parent.is_open()) {
      const fs::path second_view = cover / std::to_string(++count);
      add(spec, {"--ro-bind-fd", pass_descriptor(spec, std::move(parent)), second_view, "--tmpfs",
                 second_view / folder.filename()});
    }
  }
  if (count > 0) {
    close_folder(spec, cover);
  }
}

void apply_limits(net::ProcessSpec& spec, const PathLimits& limits, const View& view,
                  const fs::path& stand_ins) {
  pin_folders(spec, limits.pinned, view);
  for (const fs::path& path : limits.read_only) {
    if (view.shows(path)) {
      mount_in_place(spec, "--ro-bind-fd", path);
    }
  }
  for (const fs::path& path : limits.closed) {
    if (view.shows(path)) {
      close_path(spec, path, stand_ins);
    }
  }
}

bool write_map(std::int64_t pid, std::string_view name, std::uint32_t id) {
  const std::string map = id == 0 ? "0 0 1\n" : fmt::format("0 0 1\n{0} {0} 1\n", id);
  const FileDescriptor file(open(fmt::format("/proc/{}/{}", pid, name).c_str(), O_WRONLY | O_CLOEXEC));
  return file.is_open() && write(file.get(), map.data(), map.size()) == std::ssize(map);
}

}  // namespace

PrivateFolders folders_in_bubblewrap() {
  return {.temporary = "/tmp", .home = "/home/sandbox"};
}

void make_own_network(net::ProcessSpec& spec, bool host_network) {
  add(spec, {"--unshare-user"});
  if (!host_network) {
    add(spec, {"--unshare-net"});
  }
}

void join_network(net::ProcessSpec& spec, const fs::path& helper, const FileDescriptor& socket,
                  bool changes_user) {
  const std::string number = pass_descriptor(spec, FileDescriptor(fcntl(socket.get(), F_DUPFD_CLOEXEC, 0)));
  spec.arguments.insert(spec.arguments.begin(), {helper.string(), std::string(helper::join_option), number});
  if (!changes_user) {
    // In the namespace that owns the network, the Engine's user is called root.
    add(spec, {"--unshare-user", "--uid", std::to_string(getuid()), "--gid", std::to_string(getgid())});
  }
}

void wrap_in_bubblewrap(net::ProcessSpec& spec, const SandboxSettings& settings, const View& view,
                        const std::optional<PrivateFolders>& task_folders, const Launch& launch) {
  const fs::path& helper = settings.helper;
  add(spec, {"--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try", "--new-session",
             "--as-pid-1"});
  add(spec,
      {"--ro-bind", helper, helper_inside, "--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"});
  add(spec, {"--perms", "1777", "--size", tmpfs_bytes, "--tmpfs", "/dev/shm"});

  const PrivateFolders inside = folders_in_bubblewrap();
  const PrivateFolders sources = task_folders.value_or(PrivateFolders{});
  for (const Grant& grant : view.grants) {
    if (!is_within(grant.path, inside.temporary) && !is_within(grant.path, inside.home)) {
      mount_grant(spec, grant);
    }
  }
  mount_private(spec, inside.temporary, sources.temporary, view);
  mount_private(spec, inside.home, sources.home, view);
  for (const fs::path& workspace : view.workspaces) {
    if (is_within(helper, workspace)) {
      protect_helper(spec, helper, workspace);
    }
  }
  if (launch.git != GitAccess::approved) {
    for (const fs::path& git : view.protected_git_paths()) {
      protect_git(spec, git);
    }
  }
  for (const Repository& repository : view.repositories) {
    if (!view.workspaces.empty()) {
      protect_other_checkouts(spec, repository, view);
    }
  }
  apply_limits(spec, launch.limits, view, settings.scratch_folder / "stand-ins");
  // These come last, since a later mount of a folder above one would uncover it.
  for (const Repository& repository : view.repositories) {
    for (const fs::path& worktree : repository.foreign_worktrees) {
      if (view.shows(worktree)) {
        close_folder(spec, worktree);
      }
    }
  }
  add(spec, {"--remount-ro", "/", "--chdir", "/", helper_inside});
}

std::vector<FileDescriptor> open_past_git_mounts(const View& view, helper::Plan& plan) {
  std::vector<FileDescriptor> files;
  for (const fs::path& git : view.protected_git_paths()) {
    for (const char* name : git_settings) {
      const fs::path path = git / name;
      if (FileDescriptor file = open_without_links(path); file.is_open()) {
        plan.mounted_settings.push_back(path);
        files.push_back(std::move(file));
      }
    }
  }
  for (const fs::path& workspace : view.workspaces) {
    std::error_code absent;
    if (!fs::is_directory(workspace / ".git", absent)) {
      continue;
    }
    if (FileDescriptor folder = open_without_links(workspace); folder.is_open()) {
      plan.git_mount_parents.push_back(workspace);
      files.push_back(std::move(folder));
    }
  }
  return files;
}

Result<UserMapping> UserMapping::prepare(const Executor& executor, net::ProcessSpec& spec) {
  auto information = TRY(net::make_pipe());
  auto hold = TRY(net::make_pipe());
  add(spec, {"--info-fd", pass_descriptor(spec, std::move(information.write)), "--userns-block-fd",
             pass_descriptor(spec, std::move(hold.read))});
  UserMapping mapping;
  mapping.information_ = net::Pipe(executor, std::move(information.read));
  mapping.hold_ = std::move(hold.write);
  return mapping;
}

Async<Result<>> UserMapping::map(Owner owner, std::stop_token stop) {
  const FileDescriptor released_on_return = std::move(hold_);
  std::string information;
  while (!information.contains('}')) {
    const std::string more = co_await information_.read(stop);
    if (more.empty()) {
      // Bubblewrap has failed, and says why itself.
      co_return Result<>();
    }
    information += more;
  }
  const json::value parsed = parse_json(information).value_or(json::value());
  const std::int64_t pid = integer_at(object_or_empty(parsed), "child-pid").value_or(0);
  if (!write_map(pid, "uid_map", owner.user) || !write_map(pid, "gid_map", owner.group)) {
    co_return fail(
        ErrorCode::unavailable,
        fmt::format("cannot act as user {}, who owns the first root: {}. Run the Engine as that user.",
                    owner.user, std::generic_category().message(errno)));
  }
  co_return Result<>();
}

std::string_view remedy_for(std::string_view message) {
  constexpr std::string_view apparmor =
      "AppArmor restricts user namespaces, as Ubuntu does from 24.04. Give bwrap a profile that allows "
      "`userns`, or set the sysctl kernel.apparmor_restrict_unprivileged_userns=0; or set "
      "SANDBOX_MODE=landlock, which is weaker.";
  constexpr std::string_view no_namespaces =
      "User namespaces are not allowed here. In Docker, pass `--security-opt seccomp=unconfined "
      "--security-opt apparmor=unconfined --security-opt systempaths=unconfined`; on a host, check the "
      "sysctls user.max_user_namespaces and kernel.unprivileged_userns_clone; or set SANDBOX_MODE=landlock, "
      "which is weaker.";
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> remedies{{
      {"loopback", apparmor},
      {"uid map", apparmor},
      {"namespace", no_namespaces},
      {"make / slave", no_namespaces},
      {"mount proc", no_namespaces},
      {"Unknown option", "Update the bubblewrap package."},
  }};
  for (const auto& [symptom, remedy] : remedies) {
    if (message.contains(symptom)) {
      return remedy;
    }
  }
  return {};
}

}  // namespace engine::sandbox
