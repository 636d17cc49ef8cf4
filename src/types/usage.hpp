#pragma once

#include <cstdint>
#include <optional>

#include <boost/describe/class.hpp>

namespace engine {

/// What one model call, or several added up, consumed. Cache reads and writes are counted inside the input.
struct Usage {
  std::int64_t input_tokens = 0;
  std::int64_t output_tokens = 0;
  std::int64_t cache_hit_tokens = 0;
  std::int64_t cache_write_tokens = 0;
  /// Empty when a price is unknown, and so is any sum that includes it.
  std::optional<double> cost_usd = 0.0;

  Usage& operator+=(const Usage& other) {
    input_tokens += other.input_tokens;
    output_tokens += other.output_tokens;
    cache_hit_tokens += other.cache_hit_tokens;
    cache_write_tokens += other.cache_write_tokens;
    cost_usd = cost_usd && other.cost_usd ? std::optional(*cost_usd + *other.cost_usd) : std::nullopt;
    return *this;
  }
};
BOOST_DESCRIBE_STRUCT(Usage, (),
                      (input_tokens, output_tokens, cache_hit_tokens, cache_write_tokens, cost_usd))

}  // namespace engine
