#include "sandbox/helper/write_notices.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstddef>
#include <cstdlib>
#include <span>
#include <tuple>
#include <vector>

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

#include "sandbox/helper/copies/descriptor.hpp"

namespace engine::sandbox::helper {
namespace {

using Action = Notice::Action;

// Debian 12's headers lack these. The numbers are the same on every architecture.
constexpr int fchmodat2_call = 452;
constexpr int setxattrat_call = 463;
constexpr unsigned long set_listener_flags = SECCOMP_IOW(4, std::uint64_t);
constexpr unsigned long synchronous_wake_up = 1;

constexpr unsigned writing_flags = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC;
constexpr int max_links = 40;
constexpr int none = -1;

/// Which of a call's arguments name a file. Without a path, the descriptor is the file itself.
struct Operand {
  int descriptor = none;
  int path = none;
};

enum class LastLink { kept, followed };

struct Signature {
  int number;
  Action action;
  Operand target;
  LastLink last_link = LastLink::kept;
  /// The argument with the O_ flags of an open, the RENAME_ flags of a rename, or else AT_ flags.
  int flags = none;
  Operand source;
};

constexpr auto signatures = std::to_array<Signature>({
    {SYS_openat, Action::open, {0, 1}, LastLink::followed, 2},
    {SYS_openat2, Action::open, {0, 1}, LastLink::followed},
    // A link may name a file that is still open.
    {SYS_linkat, Action::open, {2, 3}, LastLink::kept, none, {0, 1}},
    {SYS_unlinkat, Action::remove, {0, 1}},
    {SYS_renameat, Action::rename, {2, 3}, LastLink::kept, none, {0, 1}},
    {SYS_renameat2, Action::rename, {2, 3}, LastLink::kept, 4, {0, 1}},
    {SYS_mkdirat, Action::change, {0, 1}},
    {SYS_mknodat, Action::change, {0, 1}},
    {SYS_symlinkat, Action::change, {1, 2}},
    {SYS_truncate, Action::change, {none, 0}, LastLink::followed},
    {SYS_fchmod, Action::change, {0, none}, LastLink::followed},
    {SYS_fchmodat, Action::change, {0, 1}, LastLink::followed},
    {fchmodat2_call, Action::change, {0, 1}, LastLink::followed, 3},
    // Setting an access control list changes the mode.
    {SYS_setxattr, Action::change, {none, 0}, LastLink::followed},
    {SYS_lsetxattr, Action::change, {none, 0}},
    {SYS_fsetxattr, Action::change, {0, none}, LastLink::followed},
    {setxattrat_call, Action::change, {0, 1}, LastLink::followed, 2},
    {SYS_utimensat, Action::set_times, {0, 1}, LastLink::followed, 3},
#ifdef SYS_open
    {SYS_open, Action::open, {none, 0}, LastLink::followed, 1},
    {SYS_creat, Action::open, {none, 0}, LastLink::followed},
    {SYS_link, Action::open, {none, 1}, LastLink::kept, none, {none, 0}},
    {SYS_unlink, Action::remove, {none, 0}},
    {SYS_rmdir, Action::remove, {none, 0}},
    {SYS_rename, Action::rename, {none, 1}, LastLink::kept, none, {none, 0}},
    {SYS_mkdir, Action::change, {none, 0}},
    {SYS_mknod, Action::change, {none, 0}},
    {SYS_symlink, Action::change, {none, 1}},
    {SYS_chmod, Action::change, {none, 0}, LastLink::followed},
    {SYS_utime, Action::set_times, {none, 0}, LastLink::followed},
    {SYS_utimes, Action::set_times, {none, 0}, LastLink::followed},
    {SYS_futimesat, Action::set_times, {0, 1}, LastLink::followed},
#endif
});

sock_filter load_field(std::size_t offset) {
  return {.code = BPF_LD | BPF_W | BPF_ABS, .k = static_cast<std::uint32_t>(offset)};
}

sock_filter skip_unless(std::uint16_t test, unsigned value, std::uint8_t skipped) {
  return {.code = static_cast<std::uint16_t>(BPF_JMP | test), .jf = skipped, .k = value};
}

/// Appends the verdict on the loaded number. `calls` are in descending order. This is a binary search, since
/// the kernel runs a new filter once for every system call there is.
void add_search(std::vector<sock_filter>& program, std::span<const Signature> calls) {
  constexpr std::size_t max_compared_in_turn = 4;
  if (calls.size() > max_compared_in_turn) {
    const auto higher = calls.first(calls.size() / 2);
    const std::size_t branch = program.size();
    program.push_back(skip_unless(BPF_JGE, static_cast<unsigned>(higher.back().number), 0));
    add_search(program, higher);
    program[branch].jf = static_cast<std::uint8_t>(program.size() - branch - 1);
    add_search(program, calls.subspan(higher.size()));
    return;
  }
  const sock_filter notify{.code = BPF_RET, .k = SECCOMP_RET_USER_NOTIF};
  const sock_filter allow{.code = BPF_RET, .k = SECCOMP_RET_ALLOW};
  for (const Signature& call : calls) {
    const auto number = static_cast<unsigned>(call.number);
    if (call.action == Action::open && call.flags != none) {
      const auto flags = offsetof(seccomp_data, args) + static_cast<std::size_t>(call.flags) * sizeof(__u64);
      program.insert(program.end(), {skip_unless(BPF_JEQ, number, 4), load_field(flags),
                                     skip_unless(BPF_JSET, writing_flags, 1), notify, allow});
    } else {
      program.insert(program.end(), {skip_unless(BPF_JEQ, number, 1), notify});
    }
  }
  program.push_back(allow);
}

/// The confinement's own filter has already refused calls of another architecture.
std::vector<sock_filter> notice_filter() {
  static_assert(signatures.size() <= 64, "a jump over half of the filter must fit in a byte");
  auto calls = signatures;
  std::ranges::sort(calls, std::greater(), &Signature::number);
  std::vector program{load_field(offsetof(seccomp_data, nr))};
  add_search(program, calls);
  return program;
}

/// Empty if it is no link.
std::string link_target(const std::string& path) {
  std::array<char, PATH_MAX> target;
  const ssize_t size = readlink(path.c_str(), target.data(), target.size());
  return {target.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

std::string folder_of_thread(pid_t thread) {
  return "/proc/" + std::to_string(thread);
}

/// Reads the arguments of one call out of the program that made it.
class CallReader {
 public:
  explicit CallReader(const seccomp_notif& call)
      : call_(call), thread_folder_(folder_of_thread(static_cast<pid_t>(call.pid))) {}

  Notice read() {
    const Signature& signature = *std::ranges::find(signatures, call_.data.nr, &Signature::number);
    Notice notice{call_.id, static_cast<pid_t>(call_.pid), call_.data.nr, signature.action};
    std::uint64_t flags = signature.flags == none ? 0 : argument(signature.flags);
    if (signature.number == SYS_openat2) {
      open_how how{};
      read_memory(argument(2), &how, sizeof how);
      flags = how.flags;
      if ((flags & writing_flags) == 0 && !is_unreadable_) {
        return notice;
      }
      is_unreadable_ = is_unreadable_ || (how.resolve & RESOLVE_IN_ROOT) != 0;
    }
    const unsigned no_follow = signature.action == Action::open ? O_NOFOLLOW : AT_SYMLINK_NOFOLLOW;
    const bool follows = signature.last_link == LastLink::followed && (flags & no_follow) == 0;
    notice.path = path_of(signature.target, follows);
    if (signature.source.path != none) {
      // `linkat` can follow a link, or take a descriptor alone.
      const bool follows_source = signature.number == SYS_linkat && (argument(4) & AT_SYMLINK_FOLLOW) != 0;
      notice.source = path_of(signature.source, follows_source);
    }
    if (signature.action == Action::rename) {
      notice.action = (flags & RENAME_EXCHANGE) != 0 ? Action::exchange : Action::rename;
    }
    notice.action = is_unreadable_ ? Action::unknown : notice.action;
    return notice;
  }

 private:
  [[nodiscard]] std::uint64_t argument(int index) const { return call_.data.args[index]; }

  /// The read stops at the first page that is not mapped.
  std::size_t read_memory(std::uint64_t address, void* into, std::size_t size) {
    const iovec local{into, size};
    const iovec remote{reinterpret_cast<void*>(address), size};  // NOLINT(performance-no-int-to-ptr)
    const ssize_t count = process_vm_readv(static_cast<pid_t>(call_.pid), &local, 1, &remote, 1, 0);
    is_unreadable_ = is_unreadable_ || (count < 0 && errno != EFAULT && errno != ESRCH);
    return static_cast<std::size_t>(std::max<ssize_t>(count, 0));
  }

  std::string path_of(Operand operand, bool follows) {
    std::array<char, PATH_MAX> bytes;
    const std::uint64_t address = operand.path == none ? 0 : argument(operand.path);
    std::string name(bytes.data(), read_memory(address, bytes.data(), bytes.size()));
    name.resize(std::min(name.size(), name.find('\0')));
    if (name.starts_with('/')) {
      return name == "/dev/null" ? "" : resolve(name, follows);
    }
    const int descriptor =
        operand.descriptor == none ? AT_FDCWD : static_cast<int>(argument(operand.descriptor));
    const std::string base =
        thread_folder_ + (descriptor == AT_FDCWD ? "/cwd" : "/fd/" + std::to_string(descriptor));
    return name.empty() ? resolve(base, true) : resolve(base + "/" + name, follows);
  }

  /// The links that name the calling process would otherwise name the helper.
  [[nodiscard]] std::string as_the_caller_sees(std::string path) const {
    for (const std::string_view own : {"/proc/self", "/proc/thread-self", "/dev"}) {
      const std::string_view rest = std::string_view(path).substr(std::min(own.size(), path.size()));
      if (path.starts_with(own) && rest.starts_with(own == "/dev" ? "/fd/" : "/")) {
        return thread_folder_ + std::string(rest);
      }
    }
    return path;
  }

  /// The last part need not exist.
  [[nodiscard]] std::string resolve(std::string path, bool follows) const {
    for (int links = 0; links < max_links; ++links) {
      path = as_the_caller_sees(std::move(path));
      path.resize(std::max<std::size_t>(path.find_last_not_of('/') + 1, 1));
      const std::size_t slash = path.rfind('/');
      const std::string name = path.substr(slash + 1);
      if (name.empty() || name == "." || name == "..") {
        return real_folder(path);
      }
      std::string folder = real_folder(path.substr(0, slash + 1));
      if (folder.empty()) {
        return {};
      }
      folder += folder == "/" ? "" : "/";
      const std::string target = follows ? link_target(folder + name) : "";
      if (target.empty()) {
        return folder + name;
      }
      path = target.starts_with('/') ? target : folder + target;
    }
    return {};
  }

  static std::string real_folder(const std::string& path) {
    const Descriptor folder(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    return folder.is_open() ? link_target("/proc/self/fd/" + std::to_string(folder.get())) : "";
  }

  const seccomp_notif& call_;
  std::string thread_folder_;
  bool is_unreadable_ = false;
};

/// Empty if the thread has ended.
std::string read_about(pid_t thread, const char* name) {
  const Descriptor file(open((folder_of_thread(thread) + name).c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 512> line{};
  std::ignore = read(file.get(), line.data(), line.size() - 1);
  return line.data();
}

}  // namespace

int install_notice_filter() {
  std::vector<sock_filter> filter = notice_filter();
  const sock_fprog program{.len = static_cast<unsigned short>(filter.size()), .filter = filter.data()};
  // Linux 5.19 and later can keep a signal from interrupting a call while its file is copied.
  for (const unsigned long more : {SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, 0UL}) {
    const long listener =
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER | more, &program);
    if (listener >= 0) {
      ioctl(static_cast<int>(listener), set_listener_flags, synchronous_wake_up);
      return static_cast<int>(listener);
    }
  }
  return -1;
}

std::optional<Notice> receive_notice(int listener) {
  seccomp_notif call{};
  if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) {
    return std::nullopt;
  }
  return CallReader(call).read();
}

void allow_call(int listener, std::uint64_t id) {
  seccomp_notif_resp answer{.id = id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
  ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

void answer_call(int listener, std::uint64_t id, int error) {
  seccomp_notif_resp answer{.id = id, .error = -error};
  ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

bool RunningCall::has_returned() {
  // This has the number of the call in which the thread sleeps, or says "running".
  const std::string call = read_about(thread_, "/syscall");
  if (!call.empty() && !call.starts_with("running")) {
    return std::strtol(call.c_str(), nullptr, 10) != system_call_;
  }
  // A thread that only computes shows by its time in user mode, which is the twelfth field after its name.
  const std::string status = read_about(thread_, "/stat");
  std::size_t field = status.rfind(')');
  if (field == std::string::npos || status.substr(field).starts_with(") Z")) {
    return true;
  }
  for (int skipped = 0; skipped < 12; ++skipped) {
    field = status.find(' ', field) + 1;
  }
  const long ticks = std::strtol(status.c_str() + field, nullptr, 10);
  user_ticks_ = user_ticks_.value_or(ticks);
  return ticks >= *user_ticks_ + 2;
}

}  // namespace engine::sandbox::helper
