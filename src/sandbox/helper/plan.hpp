#pragma once

// What the Engine and its helper, `engine-sandbox`, say to each other. It all goes through descriptors, so
// that neither a command nor its environment shows in the host's process list or affects bubblewrap itself.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace engine::sandbox::helper {

/// Holds the encoded plan. A spare (spares.hpp) has a Unix socket here instead. It sends a descriptor of its
/// root folder, and waits for one message with the descriptors that it lacks: those from `proxy_descriptor`
/// on, then its standard input, then the plan.
inline constexpr int plan_descriptor = 3;
/// The control pipe. When the Engine's end closes, the helper ends the whole process tree. The two marks
/// pause and resume that tree.
inline constexpr int control_descriptor = 4;
inline constexpr char pause_mark = 'p';
inline constexpr char resume_mark = 'r';
/// Gets `started_mark` once the confinement is in place. When the whole tree has ended, it gets `ended_mark`
/// and one byte, the exit code. Without the first mark, standard error says what went wrong.
inline constexpr int report_descriptor = 5;
inline constexpr char started_mark = '+';
inline constexpr char ended_mark = '=';
/// With `Plan::proxied`, a Unix socket. Before `started_mark` it gets a socket that listens inside the
/// sandbox.
inline constexpr int proxy_descriptor = 6;

/// With `Plan::recorded`, four more descriptors follow, in this order. See writes/write_log.hpp.
enum class RecorderDescriptor { store, log, requests, replies };

/// Begins a line on standard error about a change to git's hooks or settings that was set aside.
inline constexpr std::string_view git_note_start = "[git: not in effect: ";

/// `engine-sandbox --join DESCRIPTOR PROGRAM ARGUMENT...` runs a program in the network of that socket, as
/// root of the user namespace that owns it.
inline constexpr std::string_view join_option = "--join";

/// The places in the roots that a repository's settings name, when the helper cannot see those settings.
struct OuterRepository {
  std::string work_tree;
  std::vector<std::string> settings;
  /// Values of `core.hooksPath`.
  std::vector<std::string> hooks_paths;
  /// Every file in these is a hook.
  std::vector<std::string> hook_folders;
  std::vector<std::string> hooks;

  bool operator==(const OuterRepository&) const = default;
};

struct Plan {
  std::vector<std::string> arguments;
  bool file_operation = false;
  std::vector<std::string> environment;
  std::string working_folder;
  /// The helper opens the proxy's socket, and names it in the environment.
  bool proxied = false;

  /// The folders and files in which the helper records what the program writes.
  std::vector<std::string> recorded;
  /// See PathLimits.
  std::vector<std::vector<std::string>> unwritable;
  /// The folders in which the helper guards git's hooks and settings.
  std::vector<std::string> guarded;
  std::vector<OuterRepository> outer_repositories;
  /// Git's settings that are mounted read-only. Descriptors that lead to them past their mounts come after
  /// the recorder's, in this order.
  std::vector<std::string> mounted_settings;
  /// The folders whose `.git` is a mount of its own. The host's descriptors for them come next.
  std::vector<std::string> git_mount_parents;
  /// Whether the last descriptor is the file of git/approved_hooks.hpp.
  bool has_approved_hooks = false;

  /// Unless 0, the helper becomes this user and group.
  std::uint32_t user = 0;
  std::uint32_t group = 0;

  /// If false, the rest is ignored.
  bool confined = true;
  /// Root keeps its right to use files that it does not own.
  bool override_permissions = false;
  /// 0 is no limit.
  std::uint64_t memory_bytes = 0;
  std::uint64_t processes = 0;
  /// 0 leaves Landlock out.
  int landlock_abi = 0;
  std::vector<std::string> listable;
  std::vector<std::string> readable;
  std::vector<std::string> writable;
  /// A BPF program.
  std::string seccomp_filter;

  [[nodiscard]] int number_of(RecorderDescriptor descriptor) const {
    return proxy_descriptor + (proxied ? 1 : 0) + static_cast<int>(descriptor);
  }
  [[nodiscard]] int first_settings_descriptor() const {
    return recorded.empty() ? number_of(RecorderDescriptor::store)
                            : number_of(RecorderDescriptor::replies) + 1;
  }
  [[nodiscard]] int first_mount_parent_descriptor() const {
    return first_settings_descriptor() + static_cast<int>(mounted_settings.size());
  }
  /// -1 if there is none.
  [[nodiscard]] int approved_hooks_descriptor() const {
    return has_approved_hooks ? first_mount_parent_descriptor() + static_cast<int>(git_mount_parents.size())
                              : -1;
  }
};

std::string encode(const Plan& plan);
std::optional<Plan> decode_plan(std::string_view bytes);

}  // namespace engine::sandbox::helper
