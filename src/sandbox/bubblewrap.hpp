#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "net/child_process.hpp"
#include "net/pipe.hpp"
#include "sandbox/environment.hpp"
#include "sandbox/helper/plan.hpp"
#include "sandbox/view.hpp"

namespace engine::sandbox {

/// Where a task's folders appear inside bubblewrap.
PrivateFolders folders_in_bubblewrap();

struct Owner {
  std::uint32_t user = 0;
  std::uint32_t group = 0;

  bool operator==(const Owner&) const = default;
};

/// Asks bubblewrap for a new user namespace and, without `host_network`, a new network.
void make_own_network(net::ProcessSpec& spec, bool host_network);

/// The alternative to `make_own_network`: the helper starts bubblewrap in the network of `socket`, which
/// bubblewrap cannot join by itself. With `changes_user`, the user namespace is shared too, since it already
/// maps that user.
void join_network(net::ProcessSpec& spec, const fs::path& helper, const FileDescriptor& socket,
                  bool changes_user);

/// Completes `spec` so that it runs the helper as PID 1 of new namespaces that show only `view`. Without
/// `task_folders`, the private folders are in memory.
void wrap_in_bubblewrap(net::ProcessSpec& spec, const SandboxSettings& settings, const View& view,
                        const std::optional<PrivateFolders>& task_folders, const Launch& launch);

/// Names in `plan` the files of git's settings that will be mounted read-only, and then the folders whose
/// `.git` will be a mount. Returns their descriptors.
std::vector<FileDescriptor> open_past_git_mounts(const View& view, helper::Plan& plan);

/// Bubblewrap maps only its caller into the user namespace. For the helper to become someone else, root must
/// write the maps itself while bubblewrap waits.
class UserMapping {
 public:
  /// Adds its options to `spec`. Call it before `wrap_in_bubblewrap`.
  static Result<UserMapping> prepare(const Executor& executor, net::ProcessSpec& spec);

  /// Call it once bubblewrap is started.
  Async<Result<>> map(Owner owner, std::stop_token stop);

 private:
  net::Pipe information_;
  FileDescriptor hold_;
};

/// All that it takes to start a helper.
struct Recipe {
  net::ProcessSpec spec;
  /// The user that the helper is to become, and how that is allowed.
  Owner owner;
  std::optional<UserMapping> mapping;
};

/// What to do about a failure to set up the sandbox, as a sentence, or nothing if the message is unfamiliar.
std::string_view remedy_for(std::string_view message);

}  // namespace engine::sandbox
