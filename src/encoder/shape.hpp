#pragma once

// The model's dimensions. They are constants because its files are pinned by digest.

#include <cstddef>

namespace engine::encoder {

/// The numbers in a vector.
inline constexpr std::size_t width = 384;
/// The numbers in the middle of a layer's feed-forward network.
inline constexpr std::size_t inner_width = 1536;
inline constexpr std::size_t head_width = 32;
inline constexpr std::size_t layer_count = 12;
inline constexpr std::size_t vocabulary_size = 250'002;
/// The most tokens that the model was trained to read at once, counting those that mark the start and the
/// end.
inline constexpr std::size_t max_window_tokens = 128;

/// A matrix is stored in panels of this many outputs. Within a panel come each output's weights for the first
/// two inputs, then each one's for the next two, and so on, which is the order in which the kernels read
/// them.
inline constexpr std::size_t panel_width = 16;

}  // namespace engine::encoder
