#pragma once

// The Engine itself opens these files, in folders that tools can write. So each `path` is absolute with its
// links already resolved, and no link is followed: one that is planted after the path was checked is refused.
// Every call may wait for the disk.

#include <cstdint>
#include <memory>
#include <string>

#include "base/files.hpp"

namespace engine::workspace {

/// A regular file, as long as it was when it was opened.
class Download {
 public:
  static Result<std::shared_ptr<Download>> open(const fs::path& path);

  Download(FileDescriptor file, std::uint64_t size) : file_(std::move(file)), unread_(size) {}

  /// The next part, or "" at the end. Throws if the file has become shorter or cannot be read.
  std::string read_some();

 private:
  FileDescriptor file_;
  std::uint64_t unread_;
};

/// A draft that takes a file's place when it is committed, and is removed if it never is.
class Upload {
 public:
  /// Creates the folders on the way. A file that is replaced keeps its mode.
  static Result<std::unique_ptr<Upload>> begin(const fs::path& path);

  Upload(fs::path path, FileDescriptor folder);
  Upload(const Upload&) = delete;
  Upload& operator=(const Upload&) = delete;
  ~Upload();

  Result<> append(std::string_view bytes);
  Result<> commit();

 private:
  fs::path path_;
  FileDescriptor folder_;
  std::string draft_name_;
  FileDescriptor draft_;
};

}  // namespace engine::workspace
