#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sandbox/sandbox_settings.hpp"
#include "types/workspace.hpp"

namespace engine::sandbox {

/// Records what programs write in the roots.
class WriteObserver {
 public:
  virtual ~WriteObserver() = default;

  /// Called as a program is started. Returns the recorder's descriptors (helper/plan.hpp), or none if the
  /// program is to run without one.
  virtual std::vector<FileDescriptor> begin_recording() = 0;
};

/// What a program may do to git's hooks and settings, which git runs on the host too.
enum class GitAccess {
  /// Those of each root's own repository are mounted read-only, and the helper reviews every change.
  guarded,
  /// Only the mounts, for a program of the Engine's own that writes nothing unasked.
  mounts_only,
  /// Anything: a person has agreed.
  approved,
};

/// What its task and permission rules take away from a program. The paths have no links in them.
struct PathLimits {
  /// Without one, it gets all of ALLOWED_ROOTS.
  std::optional<Workspace> workspace;
  /// These can be neither read nor changed.
  std::vector<fs::path> closed;
  std::vector<fs::path> read_only;
  /// Folders that cannot be renamed, since that would take what they hold out of a rule's reach.
  std::vector<fs::path> pinned;
  /// The patterns of a PathSet for each rule. No file that one names can be created.
  std::vector<std::vector<std::string>> unwritable;
  bool roots_are_read_only = false;
};

/// What to start, and what it may reach beyond the system's programs and SANDBOX_READ_PATHS.
struct Launch {
  /// The program is looked up in the child's PATH.
  std::vector<std::string> arguments;
  /// `arguments` name one of the helper's file operations (helper/file_operations.hpp) instead of a program.
  bool file_operation = false;
  /// Selects the /tmp and home that it gets; any text will do. If empty, they last only as long as the
  /// process, and with SANDBOX_MODE=landlock there are none.
  std::string task_id;
  /// If set, a sandbox is started ahead for this turn's next program of the same kind (spares.hpp).
  std::string turn_id;
  /// The workspace's `cwd` if empty, or the home when the roots are not granted.
  fs::path working_folder;
  /// These override the scrubbed environment, and are not scrubbed themselves.
  Environment environment;

  bool grant_roots = true;
  /// Absolute. One that does not exist is skipped.
  std::vector<fs::path> read_paths;
  std::vector<fs::path> write_paths;
  PathLimits limits;
  bool host_network = false;
  /// Whether it sees the settings of toolchains such as Maven. Each is a mount, which takes time.
  bool uses_toolchains = true;
  /// Set if it gets a socket for a proxy: the `no_proxy` that goes with it.
  std::optional<std::string> proxy_exceptions;
  /// A socket in the network namespace that it joins. If null, it gets a new one.
  std::shared_ptr<const FileDescriptor> shared_network;
  /// No isolation at all. The environment is still scrubbed, and the whole tree still ends with the Engine.
  bool unconfined = false;
  GitAccess git = GitAccess::guarded;
  /// May be null. It must last until the program has started.
  WriteObserver* writes = nullptr;
};

}  // namespace engine::sandbox
