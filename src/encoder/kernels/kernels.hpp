#pragma once

// The arithmetic of a transformer. kernels.cpp is compiled once for each instruction set.

#include <cstddef>
#include <cstdint>

namespace engine::encoder {

/// A weight is its 8 bits times the scale of its output.
struct Matrix {
  std::size_t inputs;
  std::size_t outputs;
  const std::int8_t* weights;
  const float* scales;
  const float* bias;
};

/// Each works on `count` rows, one for each token, of which there are at most `max_window_tokens`.
struct Kernels {
  /// Multiplies by the matrix and adds its bias. `rounded` is room for a copy of the input in 16 bits.
  void (*multiply)(const Matrix& matrix, const float* input, std::size_t count, std::int16_t* rounded,
                   float* output);
  /// Self-attention. A row of the input is a token's query, key and value, one after the other.
  void (*attend)(const float* input, std::size_t count, float* output);
  /// GELU, on rows of `inner_width`.
  void (*activate)(float* rows, std::size_t count);
  /// Adds `addends` to `rows`, and applies layer normalisation.
  void (*add_and_normalise)(float* rows, const float* addends, std::size_t count, const float* gain,
                            const float* bias);
};

/// For any CPU: SSE2 on x86-64, and NEON on arm64.
extern const Kernels baseline_kernels;
extern const Kernels avx2_kernels;
extern const Kernels avx512_kernels;

}  // namespace engine::encoder
