#pragma once

#include <memory>
#include <stop_token>

#include "base/async.hpp"
#include "llm/model_client.hpp"
#include "memory/vectors/embedding_wire.hpp"
#include "net/http_client.hpp"

namespace engine::memory {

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
};

/// `accounts` counts its calls towards the usage and the daily cap. It is null for a command that only reads.
std::shared_ptr<Embedder> make_http_embedder(net::HttpClient& http, EmbeddingSettings settings,
                                             llm::ModelClient* accounts = nullptr);

}  // namespace engine::memory
