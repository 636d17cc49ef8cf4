#pragma once

#include <vector>

#include "sandbox/launch.hpp"
#include "sandbox/worktrees.hpp"

namespace engine::sandbox {

bool lies_within_any(const fs::path& path, const std::vector<fs::path>& folders);

/// A file or folder of the host that a confined program sees, at its own path.
struct Grant {
  enum class Kind { link, read, write };

  Kind kind;
  fs::path path;
  /// For a link, what it points to.
  fs::path target;
  /// Another command may be able to put a link in its way, so it must be opened without following any.
  bool may_be_swapped = false;
};

struct View {
  /// A folder comes before what it holds, and none repeats what another gives.
  std::vector<Grant> grants;
  /// The writable folders whose `.git` is to be protected.
  std::vector<fs::path> workspaces;
  /// The task's, or else ALLOWED_ROOTS. Empty if it gets none.
  std::vector<fs::path> roots;
  std::vector<Repository> repositories;

  [[nodiscard]] bool shows(const fs::path& path) const;
  /// The git directories whose hooks and settings are mounted read-only. The `.git` of a workspace may be a
  /// file, or absent.
  [[nodiscard]] std::vector<fs::path> protected_git_paths() const;
};

/// Decides what confined programs see of the host. The settings' paths are resolved once, so that no link
/// which a command plants later can redirect them.
class Views {
 public:
  explicit Views(const SandboxSettings& settings);

  [[nodiscard]] const std::vector<fs::path>& roots() const { return roots_; }
  [[nodiscard]] View view_for(const Launch& launch) const;

 private:
  void add_roots(const Launch& launch, View& view, std::vector<Grant>& wanted) const;
  [[nodiscard]] std::vector<fs::path> withheld_from(const View& view) const;
  void admit(const Grant& grant, const std::vector<fs::path>& withheld, std::vector<Grant>& admitted) const;
  [[nodiscard]] bool is_hidden(const fs::path& path) const;

  SandboxMode mode_;
  std::vector<fs::path> hidden_;
  std::vector<fs::path> roots_;
  /// The links by which the settings name some of the roots.
  std::vector<Grant> root_links_;
  std::vector<Grant> program_grants_;
  std::vector<Grant> toolchain_grants_;
};

}  // namespace engine::sandbox
