#include "encoder/setup/quantise.hpp"

#include <algorithm>
#include <cmath>

namespace engine::encoder {

float quantise(const float* weights, std::size_t count, std::int8_t* rounded, std::size_t pair_stride) {
  float largest = 1e-20F;
  for (std::size_t at = 0; at < count; ++at) {
    largest = std::max(largest, std::abs(weights[at]));
  }
  const float scale = largest / 127;
  for (std::size_t at = 0; at < count; ++at) {
    const float away_from_zero = (weights[at] / scale) + std::copysign(0.5F, weights[at]);
    rounded[(at / 2 * pair_stride) + (at % 2)] = static_cast<std::int8_t>(away_from_zero);
  }
  return scale;
}

}  // namespace engine::encoder
