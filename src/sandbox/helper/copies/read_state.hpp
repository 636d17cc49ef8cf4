#pragma once

// Reading what a path holds now. Paths are absolute, and no symbolic link in them is followed.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sandbox/helper/copies/copy_store.hpp"
#include "sandbox/writes/file_state.hpp"

namespace engine::sandbox::helper {

/// With `copies`, a file's content is kept there too.
FileState read_state(const std::string& path, CopyStore* copies = nullptr);

/// Whether a path is one of a repository's refs, or its index. A change to those is reported.
bool is_repository_state(std::string_view path);

/// Changes when a path is written, and is much cheaper to read than its state.
struct Stamp {
  /// 0 if it is absent.
  unsigned mode = 0;
  // A folder has none of these, since they change with what it holds.
  std::uint64_t inode = 0;
  std::int64_t size = 0;
  std::int64_t modified = 0;

  bool operator==(const Stamp&) const = default;
};

Stamp read_stamp(const std::string& path);

/// Whether any process has the file open for writing. Nothing if that cannot be told: the file system has no
/// leases, or another user owns the file. The caller must block or ignore SIGIO.
std::optional<bool> is_open_for_writing(const std::string& path);

}  // namespace engine::sandbox::helper
