#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "encoder/text/tokenizer.hpp"

namespace engine::encoder {

struct Word {
  ByteRange source;
  /// Its tokens, from `first_token` up to `end_token`.
  std::size_t first_token = 0;
  std::size_t end_token = 0;
};

/// Joins tokens into runs of letters, digits and marks. In a script that is written without spaces, each
/// token is a word.
std::vector<Word> find_words(std::string_view text, std::span<const Token> tokens);

}  // namespace engine::encoder
