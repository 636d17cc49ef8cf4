#pragma once

#include <cstdint>

#include "sandbox/helper/target_file.hpp"

namespace engine::sandbox::helper {

inline constexpr std::size_t page_bytes = 50'000;
/// A larger image is refused rather than read into memory.
inline constexpr std::size_t max_image_bytes = 20'000'000;

struct PageRequest {
  std::uint64_t line;
  std::uint64_t lines;
  std::uint64_t byte;
};

/// The `read` of file_operations.hpp. It holds about one page in memory, and reads no further than that page.
void print_page(const TargetFile& file, PageRequest request);

}  // namespace engine::sandbox::helper
