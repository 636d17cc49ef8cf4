#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace engine::file_search {

/// Tells whether a file has changed, without reading it.
struct FileStamp {
  /// Stands for a change so recent that another could follow and leave the same times. It matches nothing.
  static constexpr std::int64_t unsettled = 0;

  std::int64_t value = unsettled;
  std::int64_t bytes = 0;

  [[nodiscard]] bool matches(std::int64_t earlier) const { return value != unsettled && value == earlier; }
};

/// Nothing unless it is a regular file.
std::optional<FileStamp> stamp_of(const std::string& path);

}  // namespace engine::file_search
