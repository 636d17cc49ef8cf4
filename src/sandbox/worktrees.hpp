#pragma once

// A linked worktree keeps its history in another folder, which it shares with the main checkout and with
// other worktrees. See "Details" in git-worktree(1).

#include <vector>

#include "types/workspace.hpp"

namespace engine::sandbox {

/// The git directory that a root uses. A *record* is its `worktrees/NAME`, which has the HEAD and the index
/// of one linked worktree.
struct Repository {
  /// What a program must not change, since it belongs to a checkout outside the roots.
  [[nodiscard]] std::vector<fs::path> foreign_paths() const;

  fs::path folder;
  /// It is granted only because a root is one of its linked worktrees.
  bool is_outside_roots = false;
  /// Of the worktrees in the roots.
  std::vector<fs::path> own_records;
  /// Of those elsewhere. Git cannot see their files in the sandbox, and would prune them.
  std::vector<fs::path> foreign_records;
  /// The worktrees outside the roots that lie in `folder`, as is usual for a bare repository.
  std::vector<fs::path> foreign_worktrees;
};

/// The repositories of the roots that are checkouts, and of the checkout that holds `cwd`. One that lies
/// outside the roots counts only if its record points back to the root, since a command may have written the
/// root's `.git` file.
std::vector<Repository> repositories_of(const Workspace& workspace);

}  // namespace engine::sandbox
