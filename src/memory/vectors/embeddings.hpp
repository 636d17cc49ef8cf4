#pragma once

#include <memory>
#include <optional>
#include <string>

#include "memory/vectors/embedder.hpp"
#include "memory/vectors/embedding_status.hpp"
#include "memory/vectors/meaning.hpp"
#include "security/redactor.hpp"
#include "types/event_sink.hpp"

namespace engine::memory {

/// What an embedder is sent of a query: no secrets, and of a long one only the start and the end.
std::string text_to_embed(std::string_view query, const security::Redactor& redactor);

struct QueryMeaning {
  std::optional<QueryVector> vector;
  std::optional<std::string> degraded;
};

/// Keeps the vector index in step with the items and with the model. A new model gets a new index, and the
/// old one is dropped only once that is full. The embedder is not called until there is something to embed.
class Embeddings {
 public:
  Embeddings(brain::Database& database, std::shared_ptr<Embedder> embedder, EventSink& sink)
      : database_(database), embedder_(std::move(embedder)), sink_(sink) {}

  /// Embeds whatever needs it, and waits for more, until `stop`. After a failure it waits longer each time.
  Async<> run(std::stop_token stop);
  void notice_new_item() { wanted_.notify_all(); }
  void notice_rewritten_item(ItemKey key);

  /// `query` is from `text_to_embed`. Returns within the embedder's deadline.
  Async<QueryMeaning> meaning_of(std::string query, std::stop_token stop);

  [[nodiscard]] EmbeddingStatus status() const;

 private:
  struct Batch {
    std::vector<PassageToEmbed> passages;
    /// A refusal can be transient, so a single text is retried before it is shortened.
    int retries_left = 3;
    /// As `rewrites_` was when the items were read. If it has risen, their texts may be out of date.
    std::int64_t rewrites = 0;
  };

  [[nodiscard]] bool fits(const Vector& vector) const;
  [[nodiscard]] bool has_work() const;
  [[nodiscard]] ItemKey filled_to() const;
  Async<Result<>> work(std::stop_token stop);
  Async<Result<>> identify_model(std::stop_token stop);
  Async<Result<>> embed_references(std::stop_token stop);
  Async<Result<>> embed_batch(Batch batch, std::stop_token stop);
  Async<Result<>> embed_refused(Batch batch, std::stop_token stop);
  Async<> drop_other_indexes();
  Async<Result<QueryVector>> query_vector(std::string query, std::stop_token stop);
  Async<Result<std::vector<StoredEmbedding>>> embed_documents(std::vector<std::string> texts,
                                                              std::stop_token stop);

  brain::Database& database_;
  std::shared_ptr<Embedder> embedder_;
  EventSink& sink_;
  /// The index of the model that answers, once it has been asked.
  std::optional<VectorIndex> index_;
  std::int64_t rewrites_ = 0;
  bool query_waits_ = false;
  std::optional<std::string> problem_;
  /// After a missed deadline, searches do not wait for the embedder again until then.
  std::chrono::steady_clock::time_point backoff_until_;
  Signal wanted_;
  Signal identified_;
  Signal reachable_;
};

}  // namespace engine::memory
