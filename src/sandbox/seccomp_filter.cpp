#include "sandbox/seccomp_filter.hpp"

#include <array>
#include <cerrno>
#include <memory>

#include <linux/netlink.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.hpp"

namespace engine::sandbox {
namespace {

constexpr std::array forbidden_calls{
    // Other processes
    SYS_ptrace, SYS_process_vm_readv, SYS_process_vm_writev, SYS_pidfd_getfd,
    // Mounts and namespaces
    SYS_mount, SYS_umount2, SYS_pivot_root, SYS_chroot, SYS_fsopen, SYS_fsconfig, SYS_fsmount, SYS_fspick,
    SYS_move_mount, SYS_open_tree, SYS_mount_setattr, SYS_setns, SYS_open_by_handle_at,
    // The kernel itself
    SYS_bpf, SYS_perf_event_open, SYS_userfaultfd, SYS_add_key, SYS_request_key, SYS_keyctl, SYS_init_module,
    SYS_finit_module, SYS_delete_module, SYS_kexec_load, SYS_kexec_file_load, SYS_syslog};

/// A filter cannot see their arguments. Told that they do not exist, libraries fall back to calls that it can
/// judge.
constexpr std::array absent_calls{SYS_clone3, SYS_io_uring_setup, SYS_io_uring_enter, SYS_io_uring_register};

scmp_arg_cmp compare(unsigned argument, scmp_compare how, scmp_datum_t first, scmp_datum_t second = 0) {
  return {.arg = argument, .op = how, .datum_a = first, .datum_b = second};
}

class Filter {
 public:
  Filter() {
    // The kernel runs a new filter once for every system call there is, which is quicker with a tree.
    constexpr std::uint32_t binary_tree = 2;
    is_ok_ = seccomp_attr_set(context_.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS) == 0 &&
             seccomp_attr_set(context_.get(), SCMP_FLTATR_CTL_OPTIMIZE, binary_tree) == 0;
  }

  void refuse(int call, unsigned error, std::initializer_list<scmp_arg_cmp> conditions = {}) {
    is_ok_ =
        is_ok_ && seccomp_rule_add_array(context_.get(), SCMP_ACT_ERRNO(error), call,
                                         static_cast<unsigned>(conditions.size()), conditions.begin()) == 0;
  }

  [[nodiscard]] Result<std::string> compile() const {
    const FileDescriptor file(memfd_create("seccomp", MFD_CLOEXEC));
    if (is_ok_ && seccomp_export_bpf(context_.get(), file.get()) == 0) {
      std::string program(static_cast<std::size_t>(lseek(file.get(), 0, SEEK_END)), '\0');
      if (pread(file.get(), program.data(), program.size(), 0) == std::ssize(program)) {
        return program;
      }
    }
    return fail(ErrorCode::unavailable, "cannot compile the seccomp filter");
  }

 private:
  std::unique_ptr<void, decltype(&seccomp_release)> context_{seccomp_init(SCMP_ACT_ALLOW), seccomp_release};
  bool is_ok_;
};

bool is_allowed(unsigned family, SocketRights sockets) {
  switch (family) {
    case AF_UNIX:
      return sockets.local;
    case AF_INET:
    case AF_INET6:
    case AF_NETLINK:
      return sockets.internet;
    default:
      return false;
  }
}

void refuse_sockets(Filter& filter, SocketRights sockets) {
  for (unsigned family = 0; family <= AF_NETLINK; ++family) {
    if (!is_allowed(family, sockets)) {
      filter.refuse(SYS_socket, EPERM, {compare(0, SCMP_CMP_EQ, family)});
    }
  }
  filter.refuse(SYS_socket, EPERM, {compare(0, SCMP_CMP_GT, AF_NETLINK)});
  if (sockets.internet) {
    // Name lookup lists the interfaces through this one.
    filter.refuse(SYS_socket, EPERM,
                  {compare(0, SCMP_CMP_EQ, AF_NETLINK), compare(2, SCMP_CMP_NE, NETLINK_ROUTE)});
  }
  filter.refuse(SYS_socketpair, EPERM, {compare(0, SCMP_CMP_NE, AF_UNIX)});
}

}  // namespace

Result<std::string> compile_seccomp_filter(SocketRights sockets) {
  Filter filter;
  for (const int call : forbidden_calls) {
    filter.refuse(call, EPERM);
  }
  for (const int call : absent_calls) {
    filter.refuse(call, ENOSYS);
  }
  for (const int call : {SYS_clone, SYS_unshare}) {
    filter.refuse(call, EPERM, {compare(0, SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER)});
  }
  // The kernel ignores the upper half of the request.
  for (const scmp_datum_t request : {TIOCSTI, TIOCLINUX}) {
    filter.refuse(SYS_ioctl, EPERM, {compare(1, SCMP_CMP_MASKED_EQ, 0xFFFFFFFFU, request)});
  }
  refuse_sockets(filter, sockets);
  return filter.compile();
}

}  // namespace engine::sandbox
