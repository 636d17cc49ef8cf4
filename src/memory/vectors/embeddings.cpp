#include "memory/vectors/embeddings.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "base/text.hpp"

namespace engine::memory {
namespace {

using namespace std::chrono_literals;

/// The most that common self-hosted servers take by default.
constexpr std::size_t batch_size = 32;
/// A token has at least a byte, so this fits OpenAI's 8,192. Only the start of a longer text is embedded.
constexpr std::size_t max_text_bytes = 8000;
constexpr std::size_t min_text_bytes = 128;
constexpr std::string_view probe_text = "The ferry to the island leaves at seven, unless it snows.";

bool is_same_model(const Vector& probe, const Vector& other) {
  return probe == other || (probe.size() == other.size() &&
                            std::inner_product(probe.begin(), probe.end(), other.begin(), 0.0) > 0.98);
}

}  // namespace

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
  if (has_direction(*vector)) {
    meaning.vector = {index_->key, std::move(*vector)};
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
         (index_ && vector_indexes(database_).size() > 1);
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
  auto items = items_to_embed(database_, *index_, batch_size);
  if (items.empty()) {
    mark_full(database_, *index_);
    co_await drop_other_indexes();
    co_return Result<>();
  }
  for (ItemToEmbed& item : items) {
    item.text.resize(head_of(item.text, max_text_bytes).size());
  }
  co_return co_await embed_batch({.items = std::move(items), .rewrites = rewrites_}, stop);
}

Async<Result<>> Embeddings::identify_model(std::stop_token stop) {
  auto probes =
      CO_TRY(co_await embedder_->embed({std::string(probe_text)}, EmbeddingPurpose::document, stop));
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

Async<Result<>> Embeddings::embed_batch(Batch batch, std::stop_token stop) {
  std::vector<std::string> texts;
  std::ranges::transform(batch.items, std::back_inserter(texts), &ItemToEmbed::text);
  auto answer = co_await embedder_->embed(std::move(texts), EmbeddingPurpose::document, stop);
  if (!answer && answer.error().code == ErrorCode::validation_failed) {
    co_return co_await embed_refused(std::move(batch), stop);
  }
  const std::vector<Vector> vectors = CO_TRY(std::move(answer));
  if (!fits(vectors.front())) {
    index_.reset();
    co_return fail(ErrorCode::llm_provider_error, "the width of the embedder's vectors changed");
  }
  if (batch.rewrites == rewrites_) {
    add_vectors(database_, *index_, batch.items, vectors);
  }
  co_return Result<>();
}

/// One text must not hold up the rest. If the embedder still takes the probe, this halves the batch, tries
/// the one text again, halves that, and in the end leaves the item to its keywords.
Async<Result<>> Embeddings::embed_refused(Batch batch, std::stop_token stop) {
  CO_TRY(co_await embedder_->embed({std::string(probe_text)}, EmbeddingPurpose::document, stop));
  std::vector<ItemToEmbed>& items = batch.items;
  std::string& text = items.front().text;
  if (items.size() > 1) {
    items.resize(items.size() / 2);
  } else if (batch.retries_left > 0) {
    --batch.retries_left;
  } else if (text.size() > min_text_bytes) {
    text.resize(head_of(text, text.size() / 2).size());
  } else {
    if (index_ && batch.rewrites == rewrites_) {
      add_vectors(database_, *index_, items, std::array{Vector()});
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
Async<Result<Vector>> Embeddings::query_vector(std::string query, std::stop_token stop) {
  const auto ask_for_index = [this] {
    query_waits_ = !index_;
    wanted_.notify_all();
  };
  ask_for_index();
  query.resize(head_of(query, max_embedded_query_bytes).size());
  auto vectors = CO_TRY(co_await embedder_->embed({std::move(query)}, EmbeddingPurpose::query, stop));
  Vector& vector = vectors.front();
  reachable_.notify_all();
  if (!fits(vector)) {
    index_.reset();
    ask_for_index();
    co_await identified_.wait(stop);
  }
  if (!fits(vector)) {
    co_return fail(ErrorCode::llm_provider_error, problem_.value_or("the embedder's model is not known yet"));
  }
  co_return std::move(vector);
}

}  // namespace engine::memory
