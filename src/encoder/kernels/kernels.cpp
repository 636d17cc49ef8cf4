// Nothing here may have external linkage, or call an inline function that has, such as std::max. The linker
// keeps one copy of those, and the copy that was compiled for AVX-512 would then run on every CPU.

#include "encoder/kernels/kernels.hpp"

#include "encoder/kernels/simd.hpp"
#include "encoder/shape.hpp"

namespace engine::encoder {
namespace {

/// Inputs are rounded to 14 bits, so that a sum of `inner_width` products with 8-bit weights fits in 32.
constexpr float max_rounded = 8191;

/// Adding this leaves the nearest integer in the low bits of a float.
constexpr float rounding_offset = 0x1.8p23F;

std::int16_t round_to_integer(float number) {
  return static_cast<std::int16_t>(__builtin_bit_cast(std::int32_t, number + rounding_offset));
}

/// Returns what the rounded numbers must be multiplied by.
float round_row(const float* row, std::size_t size, std::int16_t* rounded) {
  float largest = 1e-20F;
  for (std::size_t at = 0; at < size; ++at) {
    largest = __builtin_fmaxf(largest, __builtin_fabsf(row[at]));
  }
  const float factor = max_rounded / largest;
  for (std::size_t at = 0; at < size; ++at) {
    rounded[at] = round_to_integer(row[at] * factor);
  }
  return largest / max_rounded;
}

constexpr std::size_t tile_width = tile_vectors * lanes;

/// The part of a product whose sums fit in the registers: up to `tile_rows` rows by `tile_width` outputs.
struct Tile {
  const std::int16_t* input;
  const float* input_scales;
  std::size_t first_output;
  float* output;
  /// Weights that a later tile needs are fetched meanwhile, this many bytes for each pair of inputs.
  const std::int8_t* prefetch;
  std::size_t prefetch_step;
};

template <std::size_t Rows>
void multiply_tile(const Matrix& matrix, const Tile& tile, std::size_t rows_left) {
  if constexpr (Rows > 1) {
    if (rows_left < Rows) {
      return multiply_tile<Rows - 1>(matrix, tile, rows_left);
    }
  }
  Sums sums[Rows][tile_vectors] = {};
  const std::int8_t* panels = matrix.weights + (tile.first_output * matrix.inputs);
  const std::int8_t* prefetch = tile.prefetch;
  for (std::size_t input = 0; input < matrix.inputs; input += 2, prefetch += tile.prefetch_step) {
    __builtin_prefetch(prefetch, 0, 2);
    Pairs weights[tile_vectors];
#pragma unroll
    for (std::size_t vector = 0; vector < tile_vectors; ++vector) {
      const std::size_t panel = vector * lanes / panel_width;
      const std::size_t column = vector * lanes % panel_width;
      weights[vector] =
          load_weights(panels + (((panel * matrix.inputs) + input) * panel_width) + (2 * column));
    }
#pragma unroll
    for (std::size_t row = 0; row < Rows; ++row) {
      const Pairs inputs = repeat_pair(tile.input + (row * matrix.inputs) + input);
#pragma unroll
      for (std::size_t vector = 0; vector < tile_vectors; ++vector) {
        sums[row][vector] = add_products(sums[row][vector], inputs, weights[vector]);
      }
    }
  }
#pragma unroll
  for (std::size_t row = 0; row < Rows; ++row) {
#pragma unroll
    for (std::size_t vector = 0; vector < tile_vectors; ++vector) {
      const std::size_t output = tile.first_output + (vector * lanes);
      const Floats scales = load(matrix.scales + output) * tile.input_scales[row];
      store(tile.output + (row * matrix.outputs) + output,
            (totals(sums[row][vector]) * scales) + load(matrix.bias + output));
    }
  }
}

void multiply(const Matrix& matrix, const float* input, std::size_t count, std::int16_t* rounded,
              float* output) {
  float scales[max_window_tokens];
  for (std::size_t row = 0; row < count; ++row) {
    scales[row] = round_row(input + (row * matrix.inputs), matrix.inputs, rounded + (row * matrix.inputs));
  }
  // A short text spends most of its time waiting for weights, so the tiles of each column share the fetching
  // of the next column's.
  const std::size_t tiles = (count + tile_rows - 1) / tile_rows;
  const std::size_t prefetch_step = ((2 * tile_width) + tiles - 1) / tiles;
  for (std::size_t first_output = 0; first_output < matrix.outputs; first_output += tile_width) {
    const std::int8_t* prefetch = matrix.weights + ((first_output + tile_width) * matrix.inputs);
    for (std::size_t row = 0; row < count; row += tile_rows) {
      const Tile tile{.input = rounded + (row * matrix.inputs),
                      .input_scales = scales + row,
                      .first_output = first_output,
                      .output = output + (row * matrix.outputs),
                      .prefetch = prefetch,
                      .prefetch_step = prefetch_step};
      multiply_tile<tile_rows>(matrix, tile, count - row);
      prefetch += prefetch_step * matrix.inputs / 2;
    }
  }
}

/// e to a power that is not positive, to five digits. The compiler can vectorise this, unlike the C
/// library's.
float exponential(float power) {
  // The floor keeps later products clear of denormal numbers, which are slow.
  const float binary = __builtin_fmaxf(power, -50) * 1.44269504F;
  const std::int32_t whole = round_to_integer(binary);
  const float rest = (binary - static_cast<float>(whole)) * 0.69314718F;
  // The Taylor series, by Horner's rule.
  float series = 1.0F / 120;
  series = (series * rest) + (1.0F / 24);
  series = (series * rest) + (1.0F / 6);
  series = (series * rest) + (1.0F / 2);
  series = (series * rest) + 1;
  series = (series * rest) + 1;
  return series * __builtin_bit_cast(float, (whole + 127) << 23);
}

/// Adds up `count` rows of `head_width` numbers, each times its factor. The rows begin `stride` apart.
void weighted_sum(const float* factors, const float* rows, std::size_t count, std::size_t stride,
                  float* output) {
  constexpr std::size_t vectors = head_width / lanes;
  Floats sums[vectors] = {};
  for (std::size_t row = 0; row < count; ++row) {
#pragma unroll
    for (std::size_t vector = 0; vector < vectors; ++vector) {
      sums[vector] += factors[row] * load(rows + (row * stride) + (vector * lanes));
    }
  }
  __builtin_memcpy(output, sums, sizeof sums);
}

/// Works on whole vectors, so `scores` must have room to be padded to one.
void softmax(float* scores, std::size_t count) {
  std::size_t padded = count;
  for (; padded % lanes != 0; ++padded) {
    scores[padded] = -1e30F;
  }
  float largest = scores[0];
#pragma clang loop interleave_count(1)
  for (std::size_t at = 0; at < padded; ++at) {
    largest = __builtin_fmaxf(largest, scores[at]);
  }
  float total = 0;
#pragma clang loop interleave_count(1)
  for (std::size_t at = 0; at < padded; ++at) {
    scores[at] = exponential(scores[at] - largest);
    total += scores[at];
  }
#pragma clang loop interleave_count(1)
  for (std::size_t at = 0; at < padded; ++at) {
    scores[at] /= total;
  }
}

void attend(const float* input, std::size_t count, float* output) {
  constexpr std::size_t stride = 3 * width;
  const float scale = 1 / __builtin_sqrtf(head_width);
  // One head's keys, with a column for each token, and its values.
  alignas(64) float keys[head_width][max_window_tokens] = {};
  alignas(64) float values[max_window_tokens][head_width];
  alignas(64) float scores[max_window_tokens];
  for (std::size_t head = 0; head < width; head += head_width) {
    for (std::size_t token = 0; token < count; ++token) {
      const float* key = input + (token * stride) + width + head;
      for (std::size_t at = 0; at < head_width; ++at) {
        keys[at][token] = key[at] * scale;
      }
      __builtin_memcpy(values[token], key + width, sizeof values[token]);
    }
    for (std::size_t token = 0; token < count; ++token) {
      const float* query = input + (token * stride) + head;
      for (std::size_t other = 0; other < count; other += head_width) {
        weighted_sum(query, &keys[0][other], head_width, max_window_tokens, scores + other);
      }
      softmax(scores, count);
      weighted_sum(scores, &values[0][0], count, head_width, output + (token * width) + head);
    }
  }
}

void activate(float* rows, std::size_t count) {
  for (std::size_t at = 0; at < count * inner_width; ++at) {
    // The normal distribution's tail, by formula 7.1.26 of Abramowitz and Stegun.
    const float distance = __builtin_fabsf(rows[at]) * 0.70710678F;
    const float term = 1 / (1 + (0.3275911F * distance));
    float series = 1.061405429F;
    series = (series * term) - 1.453152027F;
    series = (series * term) + 1.421413741F;
    series = (series * term) - 0.284496736F;
    series = (series * term) + 0.254829592F;
    const float tail = 0.5F * series * term * exponential(-distance * distance);
    rows[at] *= rows[at] < 0 ? tail : 1 - tail;
  }
}

void add_and_normalise(float* rows, const float* addends, std::size_t count, const float* gain,
                       const float* bias) {
  for (float* row = rows; row != rows + (count * width); row += width, addends += width) {
    float total = 0;
    for (std::size_t at = 0; at < width; ++at) {
      row[at] += addends[at];
      total += row[at];
    }
    float squares = 0;
    for (std::size_t at = 0; at < width; ++at) {
      row[at] -= total / width;
      squares += row[at] * row[at];
    }
    const float factor = 1 / __builtin_sqrtf((squares / width) + 1e-12F);
    for (std::size_t at = 0; at < width; ++at) {
      row[at] = (row[at] * factor * gain[at]) + bias[at];
    }
  }
}

}  // namespace

const Kernels ENGINE_KERNELS{multiply, attend, activate, add_and_normalise};

}  // namespace engine::encoder
