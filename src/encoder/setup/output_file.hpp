#pragma once

#include <string_view>

#include "base/files.hpp"

namespace engine::encoder {

/// A large file that is written at its end. Every account may read it, so that a fleet can share it.
class OutputFile {
 public:
  /// Keeps what the file already holds.
  static Result<OutputFile> open(const fs::path& path);

  [[nodiscard]] std::size_t size() const { return size_; }
  /// A failure, such as a full disk, also removes the file, so that the Engine has room to run.
  Result<> append(std::string_view bytes);
  Result<> clear();
  Result<> sync();

 private:
  OutputFile(fs::path path, FileDescriptor file, std::size_t size)
      : path_(std::move(path)), file_(std::move(file)), size_(size) {}

  std::unexpected<Error> give_up();

  fs::path path_;
  FileDescriptor file_;
  std::size_t size_;
};

}  // namespace engine::encoder
