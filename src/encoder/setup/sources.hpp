#pragma once

// The published files that the encoder is made from.

#include <array>
#include <string_view>

#include "encoder/mapping.hpp"

namespace engine::encoder {

inline constexpr std::string_view repository = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
inline constexpr std::string_view revision = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42";

struct Source {
  std::string_view name;
  std::size_t size;
  std::string_view sha256;
};

inline constexpr Source tokenizer_source{"tokenizer.json", 9'081'518,
                                         "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8"};
inline constexpr Source weights_source{"model.safetensors", 470'641'600,
                                       "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b"};
inline constexpr std::array sources{tokenizer_source, weights_source};

/// Maps that file in `folder`. One with another size or digest is `validation_failed`.
Result<Mapping> open_source(const fs::path& folder, const Source& source);

}  // namespace engine::encoder
