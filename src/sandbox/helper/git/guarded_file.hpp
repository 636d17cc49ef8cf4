#pragma once

// Reading and changing the files of a git::Layout. Changes follow no link, since a command may have made any.

#include <string>

#include <sys/stat.h>

#include "sandbox/helper/git/layout.hpp"

namespace engine::sandbox::helper::git {

struct GuardedFile {
  /// 0 if it is absent.
  mode_t mode = 0;
  /// For a link, this is its target.
  std::string content;
  ino_t inode = 0;
  nlink_t names = 0;
  /// False if `content` is only its start.
  bool is_whole = true;

  [[nodiscard]] bool is_link() const { return S_ISLNK(mode); }
  [[nodiscard]] bool is_regular() const { return S_ISREG(mode); }
  /// Compares them as git would. A file that has only lost its right to be executed counts as the same.
  [[nodiscard]] bool is_same_as(const GuardedFile& earlier) const;
};

GuardedFile read_guarded_file(const fs::path& path);

/// Puts `file` at `path` in one step, as a new inode.
bool put_file(const fs::path& path, const GuardedFile& file);
/// The first free name of PATH.unapproved, PATH.2.unapproved and so on.
fs::path unapproved_name_for(const fs::path& path);
/// Renames a file within its folder, and takes away its right to be executed. A link becomes a file that
/// names its target.
bool move_aside(const fs::path& path, const fs::path& new_path);

}  // namespace engine::sandbox::helper::git
