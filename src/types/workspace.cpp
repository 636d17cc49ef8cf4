#include "types/workspace.hpp"

namespace engine {

const fs::path* Workspace::root_of(const fs::path& path) const {
  const fs::path* innermost = nullptr;
  for (const fs::path& root : roots) {
    if (is_within(path, root) && (innermost == nullptr || is_within(root, *innermost))) {
      innermost = &root;
    }
  }
  return innermost;
}

Workspace WorkspaceChoice::within(const std::vector<fs::path>& allowed_roots) const {
  Workspace workspace = Workspace::of(roots.empty() ? allowed_roots : roots);
  if (!cwd.empty()) {
    workspace.cwd = cwd;
  }
  return workspace;
}

}  // namespace engine
