#include "encoder/encoder.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "encoder/text/words.hpp"
#include "encoder/transformer.hpp"

namespace engine::encoder {
namespace {

/// Two of a window's tokens mark its start and its end.
constexpr std::size_t max_text_tokens = max_window_tokens - 2;

void add(Vector& sum, const float* addend) {
  std::transform(sum.data(), sum.data() + width, addend, sum.data(), std::plus());
}

void scale_to_unit_length(Vector& vector) {
  const float length =
      std::sqrt(std::inner_product(vector.data(), vector.data() + width, vector.data(), 0.0F));
  for (float& number : vector) {
    number /= length;
  }
}

}  // namespace

Result<Encoding> encode(const ModelFile& model, const Kernels& kernels, std::string_view text) {
  const std::vector<Token> tokens = tokenize(model.network().tokenizer, text);
  const std::vector<Word> words = find_words(text, tokens);
  Encoding encoding{.vector = Vector(width)};
  std::ranges::transform(tokens, std::back_inserter(encoding.tokens), &Token::id);
  // For each token, the vector of the word that it is in, if any.
  std::vector<Vector*> word_of(tokens.size());
  encoding.words.reserve(words.size());
  for (const Word& word : words) {
    encoding.words.push_back({word.source.begin, word.source.end, Vector(width)});
    std::ranges::fill(std::span(word_of).subspan(word.first_token, word.end_token - word.first_token),
                      &encoding.words.back().vector);
  }

  Transformer transformer(model, kernels);
  // An empty text has one window too.
  for (std::size_t first = 0; first == 0 || first < tokens.size(); first += max_text_tokens) {
    const std::size_t count = std::min(max_text_tokens, tokens.size() - first);
    std::vector<std::uint32_t> window{start_token};
    std::ranges::copy(std::span(encoding.tokens).subspan(first, count), std::back_inserter(window));
    window.push_back(end_token);
    const std::span<const float> states = TRY(transformer.run(window));

    Vector& sum = encoding.windows.emplace_back(width);
    for (std::size_t row = 0; row < window.size(); ++row) {
      add(sum, &states[row * width]);
    }
    add(encoding.vector, sum.data());
    scale_to_unit_length(sum);
    for (std::size_t token = 0; token < count; ++token) {
      if (Vector* word = word_of[first + token]) {
        add(*word, &states[(token + 1) * width]);
      }
    }
  }
  scale_to_unit_length(encoding.vector);
  for (EncodedWord& word : encoding.words) {
    scale_to_unit_length(word.vector);
  }
  return encoding;
}

}  // namespace engine::encoder
