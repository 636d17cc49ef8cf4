#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "encoder/text/normaliser.hpp"

namespace engine::encoder {

inline constexpr std::uint32_t start_token = 0;
inline constexpr std::uint32_t end_token = 2;

struct Token {
  std::uint32_t id = 0;
  /// Empty for a token that only marks the start of a word.
  ByteRange source;
};

/// Gives what Hugging Face's tokenizer does for this model, without the start and end tokens or a limit.
std::vector<Token> tokenize(const TokenizerTables& tables, std::string_view text);

}  // namespace engine::encoder
