#pragma once

#include <memory>
#include <stop_token>

#include "base/async.hpp"
#include "llm/model_client.hpp"
#include "memory/vectors/embedding_wire.hpp"
#include "net/http_client.hpp"

namespace engine::memory {

/// What a word means where it stands in a text. A word is a run of letters, digits and marks. In a script
/// that is written without spaces, it is one of the model's tokens. Punctuation and emoji are not words.
struct WordVector {
  /// Its bytes in the text, from `begin` up to `end`.
  std::size_t begin = 0;
  std::size_t end = 0;
  Vector vector;
};

struct Embedding {
  Vector vector;
  /// In the order of the text. Empty unless the embedder `has_word_vectors`.
  std::vector<WordVector> words;
};

/// Turns texts into vectors. Tests derive from it.
class Embedder {
 public:
  virtual ~Embedder() = default;

  /// Changes with any setting that changes the vectors.
  [[nodiscard]] virtual std::string model() const = 0;
  /// The longest that a search waits for it.
  [[nodiscard]] virtual Duration deadline() const = 0;

  /// As `read_embeddings`. `validation_failed` means that the texts may be at fault, as when one is too long.
  virtual Async<Result<std::vector<Vector>>> embed(std::vector<std::string> texts, EmbeddingPurpose purpose,
                                                   std::stop_token stop) = 0;

  /// Only the built-in encoder has them.
  [[nodiscard]] virtual bool has_word_vectors() const { return false; }
  /// As `embed`, with the words' vectors if there are any.
  virtual Async<Result<std::vector<Embedding>>> embed_with_words(std::vector<std::string> texts,
                                                                 EmbeddingPurpose purpose,
                                                                 std::stop_token stop);
};

/// `accounts` counts its calls towards the usage and the daily cap. It is null for a command that only reads.
std::shared_ptr<Embedder> make_http_embedder(net::HttpClient& http, EmbeddingSettings settings,
                                             llm::ModelClient* accounts = nullptr);

}  // namespace engine::memory
