#pragma once

#include <map>
#include <set>
#include <string>

#include "workspace/checkpoint.hpp"

namespace engine::workspace {

/// What a history shows of a task's own work on files and links. A folder counts as absent.
struct OwnChanges {
  /// By path, oldest first. There is more than one only where someone else changed the path in between.
  std::map<std::string, sandbox::FileChanges> by_path;
  /// The paths that changed while the task's writes could not be recorded.
  std::set<std::string> unsure;
  std::set<std::string> gaps;
};

OwnChanges own_changes(const FileHistory& history);

}  // namespace engine::workspace
