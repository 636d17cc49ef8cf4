#pragma once

#include <functional>

#include "base/files.hpp"

namespace engine::encoder {

/// The folder of the model file, locked so that one process at a time fills it. The lock ends with the
/// process.
class ModelFolder {
 public:
  /// Creates the folder if need be. If another process has it, this calls `before_waiting` and waits; without
  /// that function it fails instead.
  static Result<ModelFolder> lock(const fs::path& path, const std::function<void()>& before_waiting = {});

  /// Makes the folder for downloads, which stay there until `install` has succeeded.
  [[nodiscard]] Result<fs::path> download_folder() const;
  /// Fails unless the disk has room for the model file, for `other_bytes` and for a brain.
  [[nodiscard]] Result<> check_room(std::size_t other_bytes) const;
  /// Makes the model file from the published files in `snapshot`. It appears whole or not at all, and an
  /// Engine that has mapped an earlier one is not disturbed.
  [[nodiscard]] Result<> install(const fs::path& snapshot) const;

 private:
  ModelFolder(fs::path path, FileDescriptor lock) : path_(std::move(path)), lock_(std::move(lock)) {}

  fs::path path_;
  FileDescriptor lock_;
};

}  // namespace engine::encoder
