#pragma once

#include <span>

#include "encoder/kernels/kernels.hpp"
#include "encoder/model_file.hpp"

namespace engine::encoder {

/// BERT's forward pass, with the working memory that it needs. One thread uses one.
class Transformer {
 public:
  Transformer(const ModelFile& model, const Kernels& kernels);

  /// The last layer's `width` numbers for each of up to `max_window_tokens` tokens. They last until the next
  /// call.
  Result<std::span<const float>> run(std::span<const std::uint32_t> tokens);

 private:
  struct Buffers;

  template <std::size_t Inputs, std::size_t Outputs>
  void multiply(const Linear<Inputs, Outputs>& linear, const float* input, std::size_t count, float* output);
  void add_to_states(const float* addends, std::size_t count, const LayerNorm& norm);

  const ModelFile& model_;
  const Kernels& kernels_;
  Mapping memory_;
  Buffers& buffers_;
};

}  // namespace engine::encoder
