#pragma once

#include <set>
#include <string>

#include "sandbox/helper/git/guarded_file.hpp"

namespace engine::sandbox::helper::git {

/// Remembers the hooks and included settings that were in effect before a command changed them, so that a
/// checkout can bring them back. A repository's history cannot vouch for them, since commands write that too.
class ApprovedHooks {
 public:
  /// `file` is shared by all commands, out of their reach, and has one digest on each line. If it is -1 or
  /// the disk is full, what is added is remembered for this command alone.
  explicit ApprovedHooks(int file) : file_(file) {}

  void add(const fs::path& path, const GuardedFile& file);
  bool contains(const fs::path& path, const GuardedFile& file);

 private:
  void read_new_lines();

  int file_;
  off_t bytes_read_ = 0;
  std::set<std::string> digests_;
};

}  // namespace engine::sandbox::helper::git
