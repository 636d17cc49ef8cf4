#include "memory/vectors/embeddings.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "memory/vectors/passages.hpp"
#include "memory/vectors/vector_math.hpp"
#include "memory/vectors/word_vectors.hpp"

namespace engine::memory {
namespace {

using namespace std::chrono_literals;

/// The most that common self-hosted servers take by default.
constexpr std::size_t batch_size = 32;
/// A secret is only recognised whole, so more is masked than is sent.
constexpr std::size_t max_masked_bytes = 64 * 1024;
constexpr std::size_t min_text_bytes = 128;
constexpr std::string_view probe_text = "The ferry to the island leaves at seven, unless it snows.";

bool is_same_model(const Vector& probe, const Vector& other) {
  return probe == other || (probe.size() == other.size() && dot(probe, other) > 0.98);
}

}  // namespace

std::string text_to_embed(std::string_view query, const security::Redactor& redactor) {
  std::string text = redactor.redact(head_of(query, max_masked_bytes));
  if (text.size() <= max_passage_bytes) {
    return text;
  }
  // The end of what was masked is not the end of a longer query, and may hold part of a secret.
  const std::string_view end = query.size() > max_masked_bytes ? "" : tail_of(text, max_passage_bytes / 2);
  return fmt::format("{}\n{}", head_of(text, max_passage_bytes - end.size()), end);
}

Async<> Embeddings::run(std::stop_token stop) {
  Duration pause = 1s;
  while (!stop.stop_requested()) {
    if (!has_work()) {
      co_await wanted_.wait(stop);
      continue;
    }
    Result<> worked;
    try {
      worked = co_await work(stop);
    } catch (const brain::StorageError& failure) {
      worked = std::unexpected(failure.to_error());
    }
    if (worked || stop.stop_requested()) {
      problem_.reset();
      pause = 1s;
      continue;
    }
    problem_ = worked.error().message;
    query_waits_ = false;
    identified_.notify_all();
    sink_.report(
        {.kind = "embedding_failed", .level = log::Level::warning, .fields = {{"cause", *problem_}}});
    co_await reachable_.wait(stop, pause);
    pause = std::min<Duration>(pause * 2, 5min);
  }
}

void Embeddings::notice_rewritten_item(ItemKey key) {
  ++rewrites_;
  if (index_) {
    index_->filled_to = std::min(index_->filled_to, key - 1);
  }
  wanted_.notify_all();
}

Async<QueryMeaning> Embeddings::meaning_of(std::string query, std::stop_token stop) {
  const std::string late =
      fmt::format("the embedder did not answer within {} ms", embedder_->deadline().count());
  if (std::chrono::steady_clock::now() < backoff_until_) {
    co_return QueryMeaning{.degraded = late};
  }
  StopScope wait(co_await boost::asio::this_coro::executor, stop);
  wait.stop_after(embedder_->deadline());
  auto vector = co_await query_vector(std::move(query), wait.token());
  if (!vector) {
    if (wait.timed_out()) {
      backoff_until_ = std::chrono::steady_clock::now() + embedder_->deadline() * 5;
    }
    co_return QueryMeaning{.degraded = wait.timed_out() ? late : vector.error().message};
  }
  QueryMeaning meaning;
  if (has_direction(vector->vector)) {
    meaning.vector = std::move(*vector);
  }
  // A few items waiting for their vectors is normal, and their keywords find them meanwhile.
  const auto behind = count_items_after(database_, index_->filled_to, batch_size);
  if (behind == batch_size || (behind > 0 && (problem_ || index_->filled_to == 0))) {
    meaning.degraded = problem_.value_or("some memories are still being embedded");
  }
  co_return meaning;
}

EmbeddingStatus Embeddings::status() const {
  return {embedder_->model(), count_items_after(database_, filled_to(), -1), problem_};
}

bool Embeddings::fits(const Vector& vector) const {
  return index_ && vector.size() == index_->probe.size();
}

bool Embeddings::has_work() const {
  return (query_waits_ && !index_) || count_items_after(database_, filled_to(), 1) > 0 ||
         (index_ && (index_->spread == 0 || vector_indexes(database_).size() > 1));
}

/// Until the model has been asked, its name is trusted.
ItemKey Embeddings::filled_to() const {
  if (index_) {
    return index_->filled_to;
  }
  const auto indexes = vector_indexes(database_);
  const auto named = std::ranges::find(indexes, embedder_->model(), &VectorIndex::model);
  return named == indexes.end() ? 0 : named->filled_to;
}

Async<Result<>> Embeddings::work(std::stop_token stop) {
  if (!index_) {
    co_return co_await identify_model(stop);
  }
  if (index_->spread == 0) {
    co_return co_await embed_references(stop);
  }
  if (auto passages = passages_to_embed(database_, *index_, batch_size); !passages.empty()) {
    co_return co_await embed_batch({.passages = std::move(passages), .rewrites = rewrites_}, stop);
  }
  if (count_items_after(database_, index_->filled_to, 1) == 0) {
    co_await drop_other_indexes();
  }
  co_await yield_to_loop();
  co_return Result<>();
}

Async<Result<>> Embeddings::identify_model(std::stop_token stop) {
  // A search may be waiting. The built-in encoder gives a query the same vector as a document, and sooner.
  const auto purpose = embedder_->has_word_vectors() ? EmbeddingPurpose::query : EmbeddingPurpose::document;
  auto probes = CO_TRY(co_await embedder_->embed({std::string(probe_text)}, purpose, stop));
  Vector& probe = probes.front();
  const auto indexes = vector_indexes(database_);
  const auto known = std::ranges::find_if(indexes, [&](const VectorIndex& index) {
    return index.model == embedder_->model() && is_same_model(index.probe, probe);
  });
  if (known != indexes.end()) {
    index_ = *known;
  } else {
    index_ = create_vector_index(database_, embedder_->model(), std::move(probe));
    sink_.report({.kind = "vector_index_created",
                  .fields = {{"model", index_->model}, {"width", index_->probe.size()}}});
  }
  query_waits_ = false;
  identified_.notify_all();
  co_return Result<>();
}

Async<Result<>> Embeddings::embed_references(std::stop_token stop) {
  // Like a query, they have no speaker. Otherwise every item without one would seem close to every query.
  const auto lines = split(trim(embedded_file("data/reference-texts.txt")), '\n');
  const std::vector<std::string> texts(lines.begin(), lines.end());
  auto answer = co_await embed_documents(texts, stop);
  if (!answer && answer.error().code == ErrorCode::validation_failed) {
    // The server may take fewer texts at a time. Search can do without those that it refuses singly.
    answer.emplace();
    for (const std::string& text : texts) {
      auto one = co_await embed_documents(std::vector(1, text), stop);
      if (one) {
        answer->push_back(std::move(one->front()));
      } else if (one.error().code != ErrorCode::validation_failed) {
        co_return std::unexpected(one.error());
      }
    }
    CO_TRY(co_await embedder_->embed({std::string(probe_text)}, EmbeddingPurpose::document, stop));
  }
  const std::vector<StoredEmbedding> references = CO_TRY(std::move(answer));
  if (index_) {
    add_references(database_, *index_, references);
  }
  co_return Result<>();
}

Async<Result<>> Embeddings::embed_batch(Batch batch, std::stop_token stop) {
  std::vector<std::string> texts;
  std::ranges::transform(batch.passages, std::back_inserter(texts), &PassageToEmbed::text);
  auto answer = co_await embed_documents(std::move(texts), stop);
  if (!answer && answer.error().code == ErrorCode::validation_failed) {
    co_return co_await embed_refused(std::move(batch), stop);
  }
  const std::vector<StoredEmbedding> embeddings = CO_TRY(std::move(answer));
  if (batch.rewrites == rewrites_) {
    add_vectors(database_, *index_, batch.passages, embeddings);
  }
  co_return Result<>();
}

/// One text must not hold up the rest. If the embedder still takes the probe, this halves the batch, tries
/// the one text again, halves that, and in the end leaves the passage to its keywords.
Async<Result<>> Embeddings::embed_refused(Batch batch, std::stop_token stop) {
  CO_TRY(co_await embedder_->embed({std::string(probe_text)}, EmbeddingPurpose::document, stop));
  std::vector<PassageToEmbed>& passages = batch.passages;
  std::string& text = passages.front().text;
  if (passages.size() > 1) {
    passages.resize(passages.size() / 2);
  } else if (batch.retries_left > 0) {
    --batch.retries_left;
  } else if (text.size() > min_text_bytes) {
    text.resize(head_of(text, text.size() / 2).size());
  } else {
    if (index_ && batch.rewrites == rewrites_) {
      add_vectors(database_, *index_, passages, std::array{StoredEmbedding()});
    }
    co_return Result<>();
  }
  co_return co_await embed_batch(std::move(batch), stop);
}

Async<> Embeddings::drop_other_indexes() {
  for (const VectorIndex& other : vector_indexes(database_)) {
    while (index_ && other.key != index_->key && shrink_vector_index(database_, other.key)) {
      co_await yield_to_loop();
    }
  }
}

/// On success `index_` is set, and fits the vector.
Async<Result<QueryVector>> Embeddings::query_vector(std::string query, std::stop_token stop) {
  const auto ask_for_index = [this] {
    query_waits_ = !index_;
    wanted_.notify_all();
  };
  ask_for_index();
  auto embeddings =
      CO_TRY(co_await embedder_->embed_with_words(std::vector(1, query), EmbeddingPurpose::query, stop));
  const Vector& vector = embeddings.front().vector;
  reachable_.notify_all();
  if (!fits(vector)) {
    index_.reset();
    ask_for_index();
    co_await identified_.wait(stop);
  }
  if (!fits(vector)) {
    co_return fail(ErrorCode::llm_provider_error, problem_.value_or("the embedder's model is not known yet"));
  }
  co_return to_query_vector(query, std::move(embeddings.front()), *index_);
}

/// On success `index_` is set, and fits the vectors.
Async<Result<std::vector<StoredEmbedding>>> Embeddings::embed_documents(std::vector<std::string> texts,
                                                                        std::stop_token stop) {
  auto embeddings = CO_TRY(co_await embedder_->embed_with_words(texts, EmbeddingPurpose::document, stop));
  if (!fits(embeddings.front().vector)) {
    index_.reset();
    co_return fail(ErrorCode::llm_provider_error, "the width of the embedder's vectors changed");
  }
  std::vector<StoredEmbedding> stored;
  stored.reserve(texts.size());
  for (std::size_t position = 0; position < texts.size(); ++position) {
    stored.push_back(to_stored(texts[position], std::move(embeddings[position])));
  }
  co_return stored;
}

}  // namespace engine::memory
