#include "memory/vectors/local_embedder.hpp"

#include "encoder/encoder_threads.hpp"

namespace engine::memory {
namespace {

class LocalEmbedder : public Embedder {
 public:
  explicit LocalEmbedder(const EmbeddingSettings& settings)
      : threads_({settings.model_dir, settings.snapshot_dir}), deadline_(settings.deadline) {}

  [[nodiscard]] std::string model() const override { return std::string(encoder::model_name); }
  [[nodiscard]] Duration deadline() const override { return deadline_; }
  [[nodiscard]] bool has_word_vectors() const override { return true; }

  Async<Result<std::vector<Vector>>> embed(std::vector<std::string> texts, EmbeddingPurpose purpose,
                                           std::stop_token stop) override {
    std::vector<Vector> vectors;
    for (std::string& text : texts) {
      encoder::Encoding encoding = CO_TRY(co_await encode(std::move(text), purpose, stop));
      vectors.push_back(std::move(encoding.vector));
    }
    co_return vectors;
  }

  Async<Result<std::vector<Embedding>>> embed_with_words(std::vector<std::string> texts,
                                                         EmbeddingPurpose purpose,
                                                         std::stop_token stop) override {
    std::vector<Embedding> embeddings;
    for (std::string& text : texts) {
      encoder::Encoding encoding = CO_TRY(co_await encode(std::move(text), purpose, stop));
      embeddings.push_back({.vector = std::move(encoding.vector)});
      for (encoder::EncodedWord& word : encoding.words) {
        embeddings.back().words.push_back({word.begin, word.end, std::move(word.vector)});
      }
    }
    co_return embeddings;
  }

 private:
  Async<Result<encoder::Encoding>> encode(std::string text, EmbeddingPurpose purpose, std::stop_token stop) {
    const auto priority =
        purpose == EmbeddingPurpose::query ? encoder::Priority::foreground : encoder::Priority::background;
    auto encoding = co_await threads_.encode(std::move(text), priority, stop);
    if (!encoding) {
      const std::string_view remedy = stop.stop_requested() ? "" : " (run `engine memory setup`)";
      co_return fail(ErrorCode::unavailable, encoding.error().message.append(remedy));
    }
    co_return encoding;
  }

  encoder::EncoderThreads threads_;
  Duration deadline_;
};

}  // namespace

std::shared_ptr<Embedder> make_local_embedder(const EmbeddingSettings& settings) {
  return std::make_shared<LocalEmbedder>(settings);
}

}  // namespace engine::memory
