#pragma once

#include <cstddef>
#include <cstdint>

namespace engine::encoder {

/// Rounds `count` weights to 8 bits, and returns what those must be multiplied by. Each pair of them is
/// stored `pair_stride` bytes after the last.
float quantise(const float* weights, std::size_t count, std::int8_t* rounded, std::size_t pair_stride = 2);

}  // namespace engine::encoder
