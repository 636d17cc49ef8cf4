#pragma once

#include <map>
#include <set>
#include <string>

#include "workspace/checkpoint.hpp"

namespace engine::workspace {

struct PresentPath {
  sandbox::FileState state;
  /// How many things a folder holds.
  std::size_t entries = 0;
  /// Whether the store has the content that the path is to get.
  bool has_wanted_copy = false;
};

using PresentPaths = std::map<std::string, PresentPath>;

struct RestorePlan {
  /// In path order, from the present state.
  sandbox::FileChanges steps;
  std::set<std::string> conflicts;
  /// By path, with the reason.
  std::map<std::string, std::string> not_restored;
  /// The `.git/refs` and `.git/index` that changed.
  std::set<std::string> repositories;
  std::set<std::string> gaps;
};

/// The paths that a plan must know of: those that changed, with the state that each is to get, and the
/// folders above them.
std::map<std::string, sandbox::FileState> paths_to_inspect(const FileHistory& history);

/// How to take a history back. With `force`, conflicts are replaced, unless they hold content of which no
/// copy is kept.
RestorePlan plan_restore(const FileHistory& history, const PresentPaths& present, bool force);

/// A `failed` step did not restore its content, and other `steps` may have removed the last copy of it.
/// Returns the steps, in path order, that undo those. With `force`, only where a record shows a copy.
sandbox::FileChanges steps_to_revert(const FileHistory& history, const sandbox::FileChanges& steps,
                                     const std::set<std::string>& failed, bool force);

}  // namespace engine::workspace
