#pragma once

#include "replay/recorded_turns.hpp"
#include "security/redactor.hpp"
#include "workspace/checkpoint.hpp"

namespace engine::replay {

struct FileSources {
  /// What the task changed, and the folder that has the copies.
  workspace::FileHistory history;
  fs::path checkpoints;
  /// Further files and folders that the person wants in the recording.
  std::vector<fs::path> included;
};

/// Adds the files that the recording's calls name or change, as they were before the task. A file that was
/// only listed, or that the task was not allowed to read, is added without its content.
void add_files(Recording& recording, const FileSources& sources, const security::Redactor& redactor,
               Notes& notes);

/// The bytes of a regular file that lies within `roots`, whatever links lead to it. Empty if it is none, or
/// is too large for a recording.
std::optional<std::string> read_file_within(const fs::path& path, const std::vector<fs::path>& roots);

}  // namespace engine::replay
