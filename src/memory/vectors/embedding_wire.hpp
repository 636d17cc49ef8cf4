#pragma once

// The embedding protocols of OpenAI and Gemini, with no I/O.

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "net/http_message.hpp"

namespace engine::memory {

enum class EmbeddingProvider { openai, gemini, openai_compatible, local };

struct EmbeddingSettings {
  EmbeddingProvider provider = EmbeddingProvider::openai;
  std::string model;
  /// Asked of models that can shorten their vectors. What the model returns is what is used.
  std::optional<int> dimensions;
  /// With `/v1` for OpenAI and compatible servers, and without a version for Gemini.
  std::string base_url;
  std::string api_key;
  /// Where the built-in encoder, which is the provider `local`, is kept.
  std::filesystem::path model_dir;
  /// The model's published files, from which `model_dir` is filled on first use.
  std::optional<std::filesystem::path> snapshot_dir;
  /// The longest that a search waits for its query's embedding.
  Duration deadline = std::chrono::seconds(1);
};

/// Of unit length, or all zeros.
using Vector = std::vector<float>;
inline constexpr std::size_t max_vector_width = 8192;

bool has_direction(const Vector& vector);

enum class EmbeddingPurpose { query, document };

net::HttpRequest embedding_request(const EmbeddingSettings& settings, std::span<const std::string> texts,
                                   EmbeddingPurpose purpose);

struct EmbeddingAnswer {
  std::vector<Vector> vectors;
  /// As the server counted them, or 0.
  std::int64_t tokens = 0;
};

/// Exactly `count` vectors of one width, in the order of the texts, or else what is wrong with the response.
Result<EmbeddingAnswer> read_embeddings(EmbeddingProvider provider, const net::HttpResponse& response,
                                        std::size_t count);

}  // namespace engine::memory
