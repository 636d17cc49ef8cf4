#pragma once

#include <optional>

#include "types/workspace.hpp"

namespace engine::workspace {

/// The nearest folder with a `.git` that is `folder` or holds it, within the `allowed` roots.
inline std::optional<fs::path> work_tree_of(fs::path folder, const Workspace& allowed) {
  for (; folder.has_relative_path() && allowed.root_of(folder) != nullptr; folder = folder.parent_path()) {
    if (std::error_code absent; fs::exists(folder / ".git", absent)) {
      return folder;
    }
  }
  return std::nullopt;
}

}  // namespace engine::workspace
