#pragma once

// The Engine itself opens these files, in folders that tools can write. So each `path` is absolute with its
// links already resolved, and no link is followed: one that is planted after the path was checked is refused.
// Every call may wait for the disk.

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/enum_names.hpp"
#include "base/files.hpp"

namespace engine::workspace {

/// A regular file, as long as it was when it was opened.
class Download {
 public:
  static Result<std::shared_ptr<Download>> open(const fs::path& path);

  Download(FileDescriptor file, std::uint64_t size, std::string version = "")
      : file_(std::move(file)), unread_(size), version_(std::move(version)) {}

  /// How many bytes are left to read.
  [[nodiscard]] std::uint64_t size() const { return unread_; }
  /// Differs whenever the file has been changed or replaced.
  [[nodiscard]] const std::string& version() const { return version_; }
  /// Reads only these bytes. Call it before the first read.
  void narrow_to(std::uint64_t first, std::uint64_t count);

  /// The next part, or "" at the end. Throws if the file has become shorter or cannot be read.
  std::string read_some();

 private:
  FileDescriptor file_;
  std::uint64_t unread_;
  std::string version_;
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
  bool is_named_ = false;
};

BOOST_DEFINE_ENUM_CLASS(EntryType, file, directory, symlink, other)

struct FolderEntry {
  std::string name;
  EntryType type = EntryType::file;
  /// 0 for anything but a file.
  std::uint64_t size = 0;
  Time modified_at;
};

/// The first `limit` entries that `is_wanted` takes, in the byte order of their names.
Result<std::vector<FolderEntry>> list_folder(const fs::path& path, std::size_t limit,
                                             const std::function<bool(const std::string& name)>& is_wanted);

/// Removes a file, a link itself, or an empty folder. The last part of `path` may be a link.
Result<> remove_entry(const fs::path& path);

}  // namespace engine::workspace
