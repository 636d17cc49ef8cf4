#pragma once

#include <expected>
#include <optional>
#include <string>
#include <vector>

#include "permissions/shell/restricted_paths.hpp"
#include "types/message.hpp"
#include "types/workspace.hpp"

namespace engine::builtins {

/// An absolute path with every symbolic link followed, even one to a file that does not exist yet. Nothing if
/// the links loop.
std::optional<fs::path> resolve_links(const fs::path& path);

/// A path that a model gave, found to lie in one of the roots.
struct ToolPath {
  fs::path resolved;
  /// Why a person must agree first, as a sentence.
  std::optional<std::string> restriction;
  /// Absolute and normal, with no link followed.
  fs::path named;
};

/// A relative path starts at the workspace's `cwd`. The error is the call's output.
std::expected<ToolPath, ToolOutput> check_path(std::string_view given, permissions::PathAccess access,
                                               const Workspace& workspace);

}  // namespace engine::builtins
