#include "encoder/transformer.hpp"

namespace engine::encoder {

struct Transformer::Buffers {
  std::array<float, max_window_tokens * width> states;
  std::array<float, max_window_tokens * width> narrow;
  std::array<float, max_window_tokens * inner_width> wide;
  std::array<std::int16_t, max_window_tokens * inner_width> rounded;
};

Transformer::Transformer(const ModelFile& model, const Kernels& kernels)
    : model_(model),
      kernels_(kernels),
      memory_(Mapping::of_zeros(sizeof(Buffers))),
      buffers_(memory_.as<Buffers>()) {}

Result<std::span<const float>> Transformer::run(std::span<const std::uint32_t> tokens) {
  const std::size_t count = tokens.size();
  float* const states = buffers_.states.data();
  float* const narrow = buffers_.narrow.data();
  float* const wide = buffers_.wide.data();

  float* state = states;
  for (const std::uint32_t token : tokens) {
    const TokenEmbedding* embedding = TRY(model_.embedding(token));
    for (const std::int8_t weight : embedding->weights) {
      *state++ = embedding->scale * static_cast<float>(weight);
    }
  }
  const Network& network = model_.network();
  add_to_states(network.positions.data(), count, network.embedding_norm);

  for (const Layer& layer : network.layers) {
    multiply(layer.query_key_value, states, count, wide);
    kernels_.attend(wide, count, narrow);
    multiply(layer.attention_output, narrow, count, wide);
    add_to_states(wide, count, layer.attention_norm);

    multiply(layer.expansion, states, count, wide);
    kernels_.activate(wide, count);
    multiply(layer.output, wide, count, narrow);
    add_to_states(narrow, count, layer.output_norm);
  }
  return std::span<const float>(states, count * width);
}

template <std::size_t Inputs, std::size_t Outputs>
void Transformer::multiply(const Linear<Inputs, Outputs>& linear, const float* input, std::size_t count,
                           float* output) {
  const Matrix matrix{Inputs, Outputs, linear.weights.data(), linear.scales.data(), linear.bias.data()};
  kernels_.multiply(matrix, input, count, buffers_.rounded.data(), output);
}

void Transformer::add_to_states(const float* addends, std::size_t count, const LayerNorm& norm) {
  kernels_.add_and_normalise(buffers_.states.data(), addends, count, norm.gain.data(), norm.bias.data());
}

}  // namespace engine::encoder
