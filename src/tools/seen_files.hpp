#pragma once

#include <filesystem>
#include <string>

namespace engine::tools {

/// What one conversation knows of the workspace's files, so that it does not overwrite a change that it has
/// not seen. Paths are absolute and resolved.
class SeenFiles {
 public:
  virtual ~SeenFiles() = default;

  /// The version that it last read or wrote. Empty if it has done neither.
  virtual std::string version_of(const std::filesystem::path& path) = 0;
  /// For a version that it wrote, or the first that it meets. This counts at once.
  virtual void record(const std::filesystem::path& path, const std::string& version) = 0;
  /// For a version that it is being shown. This counts from the next reply on, because the other calls of
  /// this reply were written before the model could see it.
  virtual void record_read(const std::filesystem::path& path, const std::string& version) = 0;
};

}  // namespace engine::tools
