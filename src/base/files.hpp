#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.hpp"

namespace engine {

namespace fs = std::filesystem;

/// Owns an open descriptor, or none.
class FileDescriptor {
 public:
  FileDescriptor() = default;
  explicit FileDescriptor(int descriptor) : descriptor_(descriptor) {}
  FileDescriptor(FileDescriptor&& other) noexcept : descriptor_(other.release()) {}
  FileDescriptor& operator=(FileDescriptor other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~FileDescriptor();

  [[nodiscard]] int get() const { return descriptor_; }
  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }
  int release() { return std::exchange(descriptor_, -1); }

 private:
  int descriptor_ = -1;
};

/// The bytes of one of the Engine's own small files. A missing one is `not_found`.
Result<std::string> read_whole_file(const fs::path& path);

/// The same for a file that a person wrote: UTF-8, with any BOM removed.
Result<std::string> read_text_file(const fs::path& path);

/// Replaces or creates a file that only its owner can read, atomically and synced to disk.
Result<> write_private_file(const fs::path& path, std::string_view content);

/// Whether `path` is `folder` or lies below it, by name alone. Both must be absolute and normal.
bool is_within(const fs::path& path, const fs::path& folder);

/// Finds the folder that contains `path`, or a symbolic link on the way to it, and so controls where it
/// leads. `path` must be absolute, and `folders` resolved.
std::optional<fs::path> containing_folder(const fs::path& path, const std::vector<fs::path>& folders);

/// The folder that holds the running program.
fs::path program_folder();

}  // namespace engine
