#pragma once

// encoder/ exists to turn text into vectors on this machine, with one multilingual model: it fetches that
// model, prepares it, and runs it. It knows nothing about memory. docs/internals/search.md says how it runs.

#include <cstdint>
#include <string_view>
#include <vector>

#include "encoder/kernels/kernels.hpp"
#include "encoder/model_file.hpp"

namespace engine::encoder {

/// `width` numbers, of unit length.
using Vector = std::vector<float>;

struct EncodedWord {
  /// Its bytes in the text, from `begin` up to `end`.
  std::size_t begin = 0;
  std::size_t end = 0;
  /// The mean of its tokens.
  Vector vector;
};

struct Encoding {
  std::vector<std::uint32_t> tokens;
  /// The mean of each window's tokens. The reference implementation reads only the first window.
  std::vector<Vector> windows;
  /// The mean of the tokens of all windows.
  Vector vector;
  std::vector<EncodedWord> words;
};

/// Reads all of `text`, in as many windows as it takes. It blocks for up to tens of milliseconds for each.
Result<Encoding> encode(const ModelFile& model, const Kernels& kernels, std::string_view text);

}  // namespace engine::encoder
