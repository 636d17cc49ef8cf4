#pragma once

// Header-only, so that the sandbox's helper programs can use it too.

#include <algorithm>
#include <cstdint>
#include <limits>

#include <sys/statvfs.h>

namespace engine {

struct DiskSpace {
  std::uint64_t total = std::numeric_limits<std::int64_t>::max();
  std::uint64_t available = total;

  /// The free space that task folders and checkpoints leave for the brain.
  [[nodiscard]] std::uint64_t margin() const { return std::min<std::uint64_t>(total / 8, 64U << 20U); }
  [[nodiscard]] bool is_low() const { return available < margin(); }
  /// Checkpoints leave the margin twice, so that commands still have room once they have taken the rest.
  [[nodiscard]] std::uint64_t available_for_checkpoints() const {
    return available - std::min(available, 2 * margin());
  }
};

/// Measures the volume that holds `path`. A volume that reports no size counts as unlimited.
inline DiskSpace disk_space(const char* path) {
  struct statvfs volume{};
  if (statvfs(path, &volume) != 0 || volume.f_blocks == 0) {
    return {};
  }
  return {.total = volume.f_blocks * volume.f_frsize, .available = volume.f_bavail * volume.f_frsize};
}

}  // namespace engine
