#include "sandbox/helper/confinement.hpp"

#include <algorithm>
#include <array>

#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sandbox/helper/copies/descriptor.hpp"
#include "sandbox/helper/system.hpp"

namespace engine::sandbox::helper {
namespace {

// Debian 12's header stops at ABI 2.
constexpr std::uint64_t truncate_right = 1ULL << 14U;
constexpr std::uint64_t device_ioctl_right = 1ULL << 15U;
constexpr std::uint64_t unix_socket_right = 1ULL << 16U;
constexpr std::uint64_t abstract_socket_scope = 1ULL << 0U;
constexpr std::uint64_t signal_scope = 1ULL << 1U;

struct RulesetAttributes {
  std::uint64_t file_rights = 0;
  std::uint64_t network_rights = 0;
  std::uint64_t scopes = 0;
};

constexpr std::uint64_t read_rights =
    LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
constexpr std::uint64_t rights_of_one_file = LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE |
                                             LANDLOCK_ACCESS_FS_WRITE_FILE | truncate_right |
                                             device_ioctl_right | unix_socket_right;

std::uint64_t rights_known_to(int abi) {
  constexpr std::array<std::pair<int, std::uint64_t>, 4> additions{
      {{2, LANDLOCK_ACCESS_FS_REFER}, {3, truncate_right}, {5, device_ioctl_right}, {9, unix_socket_right}}};
  std::uint64_t rights = LANDLOCK_ACCESS_FS_REFER - 1;
  for (const auto& [since, right] : additions) {
    if (abi >= since) {
      rights |= right;
    }
  }
  return rights;
}

void allow(int ruleset, const std::vector<std::string>& paths, std::uint64_t rights) {
  for (const std::string& path : paths) {
    // Another task's command may have put a link on the way to this task's root.
    const Descriptor place = open_exactly(path, O_PATH);
    struct stat facts{};
    if (fstat(place.get(), &facts) != 0) {
      continue;
    }
    const landlock_path_beneath_attr rule{
        .allowed_access = S_ISDIR(facts.st_mode) ? rights : rights & rights_of_one_file,
        .parent_fd = place.get()};
    require(syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0,
            "add a Landlock rule for " + path);
  }
}

void apply_landlock(const Plan& plan) {
  const RulesetAttributes attributes{
      .file_rights = rights_known_to(plan.landlock_abi),
      .scopes = plan.landlock_abi >= 6 ? abstract_socket_scope | signal_scope : 0};
  const int ruleset =
      static_cast<int>(syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0));
  require(ruleset >= 0, "make a Landlock ruleset");
  allow(ruleset, plan.listable, LANDLOCK_ACCESS_FS_READ_DIR);
  allow(ruleset, plan.readable, read_rights);
  allow(ruleset, plan.writable, attributes.file_rights);
  require(syscall(SYS_landlock_restrict_self, ruleset, 0) == 0, "apply Landlock");
  close(ruleset);
}

void apply_seccomp(std::string filter) {
  const sock_fprog program{.len = static_cast<unsigned short>(filter.size() / sizeof(sock_filter)),
                           .filter = reinterpret_cast<sock_filter*>(filter.data())};
  require(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0, "apply the seccomp filter");
}

void lower_limit(int resource, rlim_t max_value) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit = {.rlim_cur = std::min(limit.rlim_cur, max_value), .rlim_max = std::min(limit.rlim_max, max_value)};
  require(setrlimit(resource, &limit) == 0, "set a resource limit");
}

/// With no_new_privs, not even root regains capabilities by executing a program.
void drop_capabilities(std::uint32_t except) {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
  std::array<__user_cap_data_struct, 2> sets{};
  require(syscall(SYS_capget, &header, sets.data()) == 0, "read the capabilities");
  const std::uint32_t kept = sets[0].permitted & except;
  sets = {{{.effective = kept, .permitted = kept, .inheritable = 0}, {}}};
  require(syscall(SYS_capset, &header, sets.data()) == 0, "drop the capabilities");
}

}  // namespace

void change_user(const Plan& plan) {
  if (plan.user == 0) {
    return;
  }
  // Writing to /dev/stderr opens the pipe again, which its owner alone may do.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (struct stat facts{}; fstat(stream, &facts) == 0 && S_ISFIFO(facts.st_mode)) {
      fchmod(stream, 0666);
    }
  }
  require(setgroups(0, nullptr) == 0 && setgid(plan.group) == 0 && setuid(plan.user) == 0,
          "become the owner of the workspace");
}

void confine(const Plan& plan) {
  lower_limit(RLIMIT_CORE, 0);
  // RLIMIT_AS would break runtimes that reserve address space, such as Node.
  lower_limit(RLIMIT_DATA, plan.memory_bytes != 0 ? plan.memory_bytes : RLIM_INFINITY);
  lower_limit(RLIMIT_NPROC, plan.processes != 0 ? plan.processes : RLIM_INFINITY);
  require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "set no_new_privs");
  drop_capabilities(plan.override_permissions ? 1U << CAP_DAC_OVERRIDE : 0U);
  if (plan.landlock_abi > 0) {
    apply_landlock(plan);
  }
  apply_seccomp(plan.seccomp_filter);
}

}  // namespace engine::sandbox::helper
