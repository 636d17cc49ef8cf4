#pragma once

#include <string>
#include <vector>

#include "permissions/shell/restricted_paths.hpp"

namespace engine::permissions {

/// What the paths in rules are relative to.
struct RulePlaces {
  /// ALLOWED_ROOTS, and then the task's own roots.
  std::vector<fs::path> roots;
  /// What `~` stands for: the home of the Engine's user, and that of a command.
  std::vector<fs::path> homes;
  /// A relative path also starts here, unless this is empty.
  fs::path cwd;
  /// An absolute path also starts here, unless this is empty. A replay has its copies of the roots below it.
  fs::path mirror;
};

/// The part of `Read(secrets/**)` in parentheses, which is written as in a .gitignore file.
struct PathPattern {
  PathAccess access = PathAccess::read;
  std::string text;
  /// From the later rules of the same list that begin with `!`.
  std::vector<std::string> exceptions;
  /// Whether `secrets/**` means such a folder at any depth, as it does in a deny or an ask rule.
  bool is_broad = false;

  /// The absolute patterns for a sandbox::helper::PathSet.
  [[nodiscard]] std::vector<std::string> expand(const RulePlaces& places) const;
};

}  // namespace engine::permissions
