#include "memory/vectors/word_vectors.hpp"

#include "memory/search/languages.hpp"
#include "memory/vectors/vector_math.hpp"

namespace engine::memory {
namespace {

/// Each is compared with every word of several hundred passages.
constexpr std::ptrdiff_t max_query_words = 24;

std::vector<QueryWord> content_words_of(std::string_view text, const std::vector<WordVector>& words) {
  if (words.empty()) {
    return {};
  }
  const StopWords stop_words(text);
  std::vector<QueryWord> kept;
  for (const WordVector& word : words) {
    if (const std::string_view written = text.substr(word.begin, word.end - word.begin);
        !stop_words.contains(written)) {
      kept.push_back({std::string(written), signs_of(word.vector)});
    }
  }
  return kept;
}

}  // namespace

StoredEmbedding to_stored(std::string_view text, Embedding embedding) {
  StoredEmbedding stored{.vector = std::move(embedding.vector)};
  for (const QueryWord& word : content_words_of(text, embedding.words)) {
    stored.word_signs += word.signs;
  }
  return stored;
}

QueryVector to_query_vector(std::string_view text, Embedding embedding, const VectorIndex& index) {
  std::vector<QueryWord> words = content_words_of(text, embedding.words);
  if (std::ssize(words) > max_query_words) {
    words.erase(words.begin() + max_query_words / 2, words.end() - max_query_words / 2);
  }
  return {index.key, index.spread, std::move(embedding.vector), std::move(words)};
}

}  // namespace engine::memory
