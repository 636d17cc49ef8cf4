#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "sandbox/writes/file_state.hpp"

namespace engine::workspace::checkpoint_helper {

struct Entry {
  /// The state in the manifest that was read.
  sandbox::FileState before;
  sandbox::FileState now;
  /// A hash of the file's times, size, mode and inode. While it stays the same, the file is not read again. 0
  /// matches nothing.
  std::uint64_t signature = 0;
};

/// The state of every path in the roots. Git's index would not do: it has no modes, no empty folders, and
/// nothing of a nested repository.
struct Manifest {
  /// Empty if the file is missing, or was cut short by a power failure.
  static Manifest read(const std::string& name);
  /// Writes the `now` states.
  void write(const std::string& name) const;

  [[nodiscard]] sandbox::FileState state_of(std::string path, sandbox::FileState Entry::* when) const;
  /// In path order, and only of paths that were seen both times.
  [[nodiscard]] sandbox::FileChanges changes() const;

  std::unordered_map<std::string, Entry> entries;
};

}  // namespace engine::workspace::checkpoint_helper
