#pragma once

// Rough sizes, without a tokeniser. Where the provider has counted, its figure corrects them.

#include <cstdint>
#include <string_view>

#include "types/message.hpp"

namespace engine::agent {

inline constexpr std::int64_t bytes_per_token = 4;

std::int64_t estimate_tokens(std::string_view text);
std::int64_t estimate_tokens(const Message& message);

}  // namespace engine::agent
