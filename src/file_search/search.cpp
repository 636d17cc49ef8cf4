#include "file_search/search.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "brain/transaction.hpp"
#include "documents/documents.hpp"
#include "memory/vectors/embeddings.hpp"

namespace engine::file_search {
namespace {

using namespace std::chrono_literals;

// What is not done within these times is left to the next search.
constexpr Duration max_indexing_time = 60s;
constexpr Duration max_embedding_time = 10s;
/// A request that is under way at that time may take until this.
constexpr Duration embedding_timeout = 60s;

/// How long a search indexes while others wait.
constexpr Duration fair_share = 2s;

constexpr std::size_t max_batch_files = 2000;
constexpr std::int64_t max_batch_bytes = 4 << 20;
/// The most that common self-hosted embedders take by default.
constexpr std::size_t passages_per_request = 32;
constexpr std::size_t max_skipped_named = 5;

std::int64_t bytes_to_read(const SurveyedFile& file) {
  return file.stamp.bytes > max_text_file_bytes ? 0 : file.stamp.bytes;
}

}  // namespace

Async<std::expected<Findings, ToolOutput>> Search::run(const Scope& scope, Query query) {
  // These two take most of the time of a search, so they run side by side.
  std::vector<KnownFile> known;
  std::vector<Async<>> jobs;
  jobs.push_back(services_.worker.run([&] { known = known_files(services_.index, scope.tops); }));
  jobs.push_back(list_files(scope));
  co_await run_together(std::move(jobs));
  if (!listing_) {
    co_return std::unexpected(listing_.error());
  }
  co_await services_.worker.run([&] {
    files_ = survey(services_.index, scope, *listing_, std::move(known));
    queue_stale_files();
  });
  // A long survey must not use up the share.
  began_ = std::chrono::steady_clock::now();
  CO_TRY(co_await refresh());
  if (gave_way_) {
    co_return Findings();
  }
  if (services_.embedder != nullptr && !files_.empty()) {
    query.meaning = co_await find_meaning(query.text);
  }
  if (stop_.stop_requested()) {
    co_return std::unexpected(tool_failure(Reason::cancelled, "the search was ended"));
  }
  co_await services_.worker.run([&] {
    findings_.hits = rank(services_.index, files_, query);
    count_what_is_missing();
    files_ = std::vector<SurveyedFile>();
  });
  co_return std::move(findings_);
}

Async<> Search::list_files(const Scope& scope) {
  listing_ = co_await services_.reader.list(scope.tops);
}

void Search::queue_stale_files() {
  for (SurveyedFile& file : files_) {
    if (file.entry.id == 0) {
      (documents::has_document_name(file.path) ? stale_documents_ : stale_texts_).push_back(&file);
    }
  }
}

Async<Search::Done> Search::refresh() {
  for (Batch rest = stale_texts_; !rest.empty();) {
    std::size_t count = 0;
    std::int64_t bytes = 0;
    for (; count < std::min(rest.size(), max_batch_files) && bytes < max_batch_bytes; ++count) {
      bytes += bytes_to_read(*rest[count]);
    }
    if (!may_index(bytes)) {
      co_return Done();
    }
    CO_TRY(co_await index_texts(rest.first(count)));
    rest = rest.subspan(count);
  }
  for (SurveyedFile* file : stale_documents_) {
    if (!may_index(0)) {
      break;
    }
    CO_TRY(co_await index_document(*file));
  }
  co_return Done();
}

bool Search::may_index(std::int64_t bytes) {
  is_disk_full_ = is_disk_full_ || !services_.index.has_room_for(bytes);
  const auto now = std::chrono::steady_clock::now();
  if (is_disk_full_ || now - asked_ >= max_indexing_time) {
    return false;
  }
  gave_way_ = services_.waiting > 0 && now - began_ >= fair_share;
  return !gave_way_;
}

Async<Search::Done> Search::index_texts(Batch batch) {
  const std::string contents = CO_TRY(co_await services_.reader.read(batch));
  co_await services_.worker.run([&] {
    brain::Transaction transaction(services_.index.database());
    std::string_view rest = contents;
    for (SurveyedFile* file : batch) {
      if (auto text = take_text(rest)) {
        store(*file, std::move(*text));
      } else {
        stale_documents_.push_back(file);
      }
    }
    transaction.commit();
  });
  co_return Done();
}

Async<Search::Done> Search::index_document(SurveyedFile& file) {
  FileText text = CO_TRY(co_await services_.reader.extract(file.path, services_.worker));
  co_await services_.worker.run([&] {
    // A document's size says little about how much text it holds.
    is_disk_full_ =
        !services_.index.has_room_for(static_cast<std::int64_t>(text.passages.size() * max_passage_bytes));
    if (!is_disk_full_) {
      brain::Transaction transaction(services_.index.database());
      store(file, std::move(text));
      transaction.commit();
    }
  });
  co_return Done();
}

void Search::store(SurveyedFile& file, FileText text) {
  const std::int64_t stamp = text.may_pass ? FileStamp::unsettled : file.stamp.value;
  file.entry = services_.index.store(file.path, stamp, std::move(text));
}

Async<memory::Vector> Search::find_meaning(std::string query) {
  memory::Embedder& embedder = *services_.embedder;
  StopScope wait(co_await boost::asio::this_coro::executor, stop_);
  wait.stop_after(embedder.deadline());
  std::vector<std::string> texts{memory::text_to_embed(query, services_.redactor)};
  auto vectors = co_await embedder.embed(std::move(texts), memory::EmbeddingPurpose::query, wait.token());
  if (!vectors) {
    findings_.shortfalls.push_back(
        "Only keywords were used: " + (wait.timed_out() ? "the embedder was late" : vectors.error().message) +
        ".");
    co_return memory::Vector();
  }
  memory::Vector& meaning = vectors->front();
  if (const auto done = co_await embed_passages(meaning.size()); !done) {
    findings_.shortfalls.push_back(
        fmt::format("Some files were searched by keyword alone: {}.", done.error().message));
  }
  co_return memory::has_direction(meaning) ? std::move(meaning) : memory::Vector();
}

Async<Result<>> Search::embed_passages(std::size_t width) {
  Index& index = services_.index;
  const std::string model = fmt::format("{} {}", services_.embedder->model(), width);
  co_await services_.worker.run([&] { use_vector_model(index, model, files_); });
  const auto end = std::chrono::steady_clock::now() + max_embedding_time;
  while (true) {
    std::vector<std::string> texts;
    const auto passages = co_await services_.worker.run([&] {
      auto wanted = passages_to_embed(index, files_, passages_per_request);
      for (const PassageToEmbed& passage : wanted) {
        texts.push_back(services_.redactor.redact(passage.text));
      }
      return wanted;
    });
    if (passages.empty()) {
      co_return Result<>();
    }
    if (std::chrono::steady_clock::now() > end) {
      co_return fail(ErrorCode::unavailable, "they are not embedded yet, and each search embeds more");
    }
    if (!index.has_room_for(static_cast<std::int64_t>(passages.size() * width))) {
      co_return fail(ErrorCode::unavailable, "the disk is nearly full");
    }
    const auto vectors = CO_TRY(co_await embed(std::move(texts)));
    co_await services_.worker.run([&] { add_vectors(index, passages, vectors); });
  }
}

/// One text that the embedder refuses must not hold up the rest, so it gets an empty vector.
Async<Result<std::vector<memory::Vector>>> Search::embed(std::vector<std::string> texts) {
  StopScope wait(co_await boost::asio::this_coro::executor, stop_);
  wait.stop_after(embedding_timeout);
  const auto ask = [&](std::vector<std::string> some) {
    return services_.embedder->embed(std::move(some), memory::EmbeddingPurpose::document, wait.token());
  };
  auto all = co_await ask(texts);
  if (all || all.error().code != ErrorCode::validation_failed) {
    co_return all;
  }
  // An embedder that is out of order refuses this too.
  CO_TRY(co_await ask({"probe"}));
  std::vector<memory::Vector> vectors;
  for (const std::string& text : texts) {
    auto one = co_await ask({text});
    if (!one && one.error().code != ErrorCode::validation_failed) {
      co_return one;
    }
    vectors.push_back(one ? std::move(one->front()) : memory::Vector());
  }
  co_return vectors;
}

void Search::count_what_is_missing() {
  std::size_t unindexed = 0;
  for (const SurveyedFile& file : files_) {
    unindexed += file.entry.id == 0 ? 1 : 0;
    if (!file.entry.problem.empty() && ++findings_.skipped_count <= max_skipped_named) {
      findings_.skipped.push_back({file.path, file.entry.problem});
    }
  }
  if (unindexed > 0) {
    findings_.shortfalls.push_back(
        fmt::format("{} of {} files were not searched: {}.", unindexed, files_.size(),
                    is_disk_full_ ? "the disk is too full to index them, so use grep"
                                  : "they are not indexed yet, and the next search goes on with them"));
  }
}

}  // namespace engine::file_search
