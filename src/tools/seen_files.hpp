#pragma once

#include <filesystem>
#include <string>

namespace engine {

/// What one conversation knows of the workspace's files, so that it does not overwrite a change that it has
/// not seen. Paths are absolute and resolved.
class SeenFiles {
 public:
  virtual ~SeenFiles() = default;

  /// The version that it last read or wrote. Empty if it has done neither.
  virtual std::string version_of(const std::filesystem::path& path) = 0;
  virtual void record(const std::filesystem::path& path, const std::string& version) = 0;
};

}  // namespace engine
