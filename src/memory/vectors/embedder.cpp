#include "memory/vectors/embedder.hpp"

#include <fmt/format.h>

namespace engine::memory {
namespace {

/// Servers differ in how they refuse a text that is too long. llama.cpp answers 500.
bool may_blame_texts(int status) {
  return status == 400 || status == 413 || status == 422 || status == 500;
}

std::int64_t estimated_tokens(const std::vector<std::string>& texts) {
  constexpr std::int64_t bytes_per_token = 4;
  std::int64_t tokens = 0;
  for (const std::string& text : texts) {
    tokens += (std::ssize(text) + bytes_per_token - 1) / bytes_per_token;
  }
  return tokens;
}

class HttpEmbedder : public Embedder {
 public:
  HttpEmbedder(net::HttpClient& http, EmbeddingSettings settings, llm::ModelClient* accounts)
      : http_(http), settings_(std::move(settings)), accounts_(accounts) {}

  [[nodiscard]] std::string model() const override {
    return settings_.dimensions ? fmt::format("{}/{}", settings_.model, *settings_.dimensions)
                                : settings_.model;
  }

  [[nodiscard]] Duration deadline() const override { return settings_.deadline; }

  Async<Result<std::vector<Vector>>> embed(std::vector<std::string> texts, EmbeddingPurpose purpose,
                                           std::stop_token stop) override {
    CO_TRY(accounts_ != nullptr ? accounts_->check_embedding(origin()) : Result<>());
    const auto began = std::chrono::steady_clock::now();
    const auto response = co_await http_.fetch(embedding_request(settings_, texts, purpose), stop);
    if (!response) {
      co_return fail(ErrorCode::llm_provider_error, "the embedder failed: " + response.error().message);
    }
    auto answer = read_embeddings(settings_.provider, *response, texts.size());
    if (!answer) {
      if (response->status == 200 || may_blame_texts(response->status)) {
        answer.error().code = ErrorCode::validation_failed;
      }
      co_return std::unexpected(answer.error());
    }
    if (accounts_ != nullptr) {
      accounts_->record_embedding(origin(), answer->tokens > 0 ? answer->tokens : estimated_tokens(texts),
                                  std::chrono::round<Duration>(std::chrono::steady_clock::now() - began));
    }
    co_return std::move(answer->vectors);
  }

 private:
  /// The model's name in the model table.
  [[nodiscard]] std::string origin() const {
    constexpr std::array providers{llm::Provider::openai, llm::Provider::gemini,
                                   llm::Provider::openai_compatible};
    return fmt::format("{}:{}", name_of(providers.at(std::to_underlying(settings_.provider))),
                       settings_.model);
  }

  net::HttpClient& http_;
  EmbeddingSettings settings_;
  llm::ModelClient* accounts_;
};

}  // namespace

Async<Result<std::vector<Embedding>>> Embedder::embed_with_words(std::vector<std::string> texts,
                                                                 EmbeddingPurpose purpose,
                                                                 std::stop_token stop) {
  std::vector<Vector> vectors = CO_TRY(co_await embed(std::move(texts), purpose, std::move(stop)));
  std::vector<Embedding> embeddings;
  embeddings.reserve(vectors.size());
  for (Vector& vector : vectors) {
    embeddings.push_back({.vector = std::move(vector)});
  }
  co_return embeddings;
}

std::shared_ptr<Embedder> make_http_embedder(net::HttpClient& http, EmbeddingSettings settings,
                                             llm::ModelClient* accounts) {
  return std::make_shared<HttpEmbedder>(http, std::move(settings), accounts);
}

}  // namespace engine::memory
