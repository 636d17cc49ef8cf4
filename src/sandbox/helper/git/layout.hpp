#pragma once

// Which files decide what git runs; see gitrepository-layout(5) and githooks(5).

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "sandbox/helper/plan.hpp"

namespace engine::sandbox::helper::git {

namespace fs = std::filesystem;

enum class Role {
  hook,
  settings,
  /// A `.git` file, or `commondir`.
  pointer,
  /// The steps that a stopped rebase has left, which may run commands.
  rebase_steps,
};

struct Layout {
  /// Paths without links, but for the last part. A link on the way to a file is listed in that file's role.
  /// Not all exist.
  std::map<fs::path, Role> files;
  /// The same paths, each after those that lead git to it.
  std::vector<fs::path> order;
  /// A file that appears in one of these is a hook too.
  std::set<fs::path> hook_folders;

  [[nodiscard]] bool is_empty() const { return files.empty() && hook_folders.empty(); }
  /// Whether a write to `path` can change any of that.
  [[nodiscard]] bool depends_on(const fs::path& path) const;
};

/// For a folder that is a git directory, or has a `.git`. Empty for any other, unless it is the work tree of
/// one of `outer_repositories`.
Layout layout_of(const fs::path& folder, const std::vector<OuterRepository>& outer_repositories = {});
/// Call it on the host. Finds the repositories that hold a root or belong to one, and that lead git into the
/// roots from where the helper does not look. Those of `allowed_roots` count too, which a task may not see.
std::vector<OuterRepository> find_outer_repositories(const std::vector<std::string>& roots,
                                                     const std::vector<fs::path>& allowed_roots);

bool is_git_directory(const fs::path& folder);
/// Whether making a file of this name can turn its folder into a git directory.
bool is_mark_of_git_directory(std::string_view name);
/// Where a `.git` file or a `commondir` with this content leads.
fs::path target_of_pointer(const fs::path& file, std::string_view content);
/// The `.git` of a work tree, or the folder that it names if it is a file.
fs::path git_directory_of(const fs::path& work_tree);
/// The git directory that `git` shares with other work trees, or else `git` itself.
fs::path common_directory_of(const fs::path& git);
/// The work tree that `folder` was added to with `git worktree`, or else `folder` itself.
fs::path main_work_tree_of(const fs::path& folder);

/// By name alone.
bool is_within(const std::string& path, const std::string& folder);
/// Up to 16 MiB of a regular file, and nothing of anything else.
std::string content_of(const fs::path& file);

/// Ends the name of a file that has been set aside.
inline constexpr std::string_view unapproved_suffix = ".unapproved";

}  // namespace engine::sandbox::helper::git
