#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "encoder/model_file.hpp"

namespace engine::encoder {

/// The bytes of a text from `begin` up to `end`.
struct ByteRange {
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// A run of normalised text between white space.
struct NormalisedWord {
  std::string text;
  /// For each byte, what it was made from.
  std::vector<ByteRange> sources;
};

/// Applies the model's rules, which are close to NFKC, to that part of `text`. A byte that is not UTF-8
/// counts as a space.
std::vector<NormalisedWord> normalise(const TokenizerTables& tables, std::string_view text, ByteRange part);

}  // namespace engine::encoder
