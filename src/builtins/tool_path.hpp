#pragma once

#include <expected>
#include <optional>
#include <string>
#include <vector>

#include "permissions/shell/restricted_paths.hpp"
#include "types/message.hpp"
#include "types/workspace.hpp"

namespace engine::builtins {

/// A task's /tmp.
struct TemporaryFolder {
  /// Where commands find it. Empty if there is none.
  fs::path inside;
  /// Empty if that is not known. Paths in it are then taken as they are spelled.
  fs::path on_host;
  /// The sandbox puts the way to each of these over the folder's own content.
  std::vector<fs::path> allowed_roots;

  [[nodiscard]] bool holds(const fs::path& path) const;
  /// Where the host has what a command finds at `path`. Empty if that is not known.
  [[nodiscard]] fs::path host_path_of(const fs::path& path) const;
};

/// An absolute path with every symbolic link followed, even one to a file that does not exist yet. Nothing if
/// the links loop.
std::optional<fs::path> resolve_links(const fs::path& path, const TemporaryFolder& temporary = {});

/// A path that a model gave, found to lie in one of the roots or in the task's /tmp.
struct ToolPath {
  /// As the sandbox has it.
  fs::path resolved;
  /// Why a person must agree first, as a sentence.
  std::optional<std::string> restriction;
  /// Absolute and normal, with no link followed.
  fs::path named;
  /// The same as the disk spells it. It differs if a name that does not exist was taken for its look-alike.
  fs::path spelled;
  /// It differs from `resolved` in the task's /tmp.
  fs::path on_host;
  /// Set if it lies in this task's /tmp.
  std::string task_id;
};

/// A relative path starts at the workspace's `cwd`. The error is the call's output.
std::expected<ToolPath, ToolOutput> check_path(std::string_view given, permissions::PathAccess access,
                                               const Workspace& workspace,
                                               const TemporaryFolder& temporary = {});

/// The same, but a name that does not exist stands for the one that looks like it.
std::expected<ToolPath, ToolOutput> match_path(std::string_view given, permissions::PathAccess access,
                                               const Workspace& workspace, const TemporaryFolder& temporary);

/// Relative, if it lies below the workspace's `cwd`.
std::string shown_path(const fs::path& path, const Workspace& workspace);

}  // namespace engine::builtins
