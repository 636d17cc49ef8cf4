#pragma once

#include <vector>

#include "base/files.hpp"

namespace engine {

/// The folders of a task. They are absolute, and have no links in them.
struct Workspace {
  /// The workspace of a task that has chosen no folders.
  static Workspace of(const std::vector<fs::path>& allowed_roots) {
    return {allowed_roots, allowed_roots.front()};
  }

  /// The innermost root that is `path` or holds it, by name alone. Null if none does.
  [[nodiscard]] const fs::path* root_of(const fs::path& path) const;

  bool operator==(const Workspace&) const = default;

  /// The task reaches no others.
  std::vector<fs::path> roots;
  /// Where commands and relative paths start. It lies in a root.
  fs::path cwd;
};

/// The `roots` and `cwd` that a request gives, or that a task has kept. An empty one was not chosen.
struct WorkspaceChoice {
  /// Fills in what was not chosen.
  [[nodiscard]] Workspace within(const std::vector<fs::path>& allowed_roots) const;

  bool operator==(const WorkspaceChoice&) const = default;

  std::vector<fs::path> roots;
  fs::path cwd;
};

}  // namespace engine
