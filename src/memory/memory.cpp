#include "memory/memory.hpp"

#include <fmt/format.h>

#include "base/ids.hpp"
#include "base/off_loop.hpp"
#include "base/text.hpp"
#include "memory/bundle/export.hpp"
#include "memory/bundle/settling.hpp"
#include "memory/item_json.hpp"
#include "memory/profile.hpp"
#include "memory/search/reindex.hpp"
#include "memory/search/search.hpp"
#include "memory/vectors/embeddings.hpp"

namespace engine::memory {
namespace {

std::string heading_in(const BundlePiece& piece) {
  if (piece.member != "knowledge") {
    return "";
  }
  const auto label = [&](std::string_view name) {
    return std::string(trim(head_of(string_at(object_or_empty(piece.value), name), max_memory_label_bytes)));
  };
  return heading_of({.subject = label("subject"), .attribute = label("attribute"), .value = label("value")});
}

}  // namespace

Memory::Memory(brain::Brain& brain, const Clock& clock, const security::Redactor& redactor, EventSink& sink,
               const MemoryOptions& options)
    : brain_(brain),
      redactor_(redactor),
      sink_(sink),
      ledger_(brain.database(), clock, redactor),
      episodes_(ledger_),
      knowledge_(ledger_, sink, options.max_rule_bytes),
      people_(ledger_),
      soul_(ledger_),
      working_(brain.database(), clock, options.volatile_working_memory),
      forgetting_(ledger_, knowledge_),
      scrubber_(brain),
      stages_(ledger_),
      weights_(options.weights) {
  soul_.seed(options.core_soul);
  ledger_.on_rewritten = [this](ItemKey key) {
    // An embedder that is configured later must find the item too.
    refill_from(brain_.database(), key);
    if (embeddings_) {
      embeddings_->notice_rewritten_item(key);
    }
  };
  if (options.embedder) {
    embeddings_ = std::make_unique<Embeddings>(brain.database(), options.embedder, sink);
    ledger_.on_added = [this] { embeddings_->notice_new_item(); };
  }
}

Memory::~Memory() = default;

Async<> Memory::run(std::stop_token stop) {
  try {
    co_await tidy_imports();
    std::ignore = co_await finish_scrub();
  } catch (const brain::StorageError& failure) {
    log::error("memory", "cannot tidy up after a crash", {.extra = {{"cause", failure.what()}}});
  }
  std::vector<Async<>> jobs;
  jobs.push_back(reindex_keywords(brain_, scrubber_, stop));
  if (embeddings_) {
    jobs.push_back(embeddings_->run(stop));
  }
  co_await run_together(std::move(jobs));
}

Profile Memory::profile() {
  return {ledger_, soul_};
}

Async<SearchResults> Memory::search(MemoryQuery query, std::stop_token stop) {
  if (trim(query.text).empty() || !could_find_anything(brain_.database(), query)) {
    co_return SearchResults();
  }
  QueryMeaning meaning;
  if (embeddings_ && query.mode != SearchMode::keyword) {
    meaning = co_await embeddings_->meaning_of(text_to_embed(query.text, redactor_.for_memory()), stop);
  } else if (query.mode == SearchMode::vector) {
    meaning.degraded = "there is no embedder";
  }
  SearchResults found = co_await brain_.read([&, time = now()](brain::Database& reader) {
    return search_memory(reader, query, meaning.vector, weights_.get(), time);
  });
  found.degraded = std::move(meaning.degraded);
  co_return found;
}

std::optional<EmbeddingStatus> Memory::embedding_status() const {
  return embeddings_ ? std::optional(embeddings_->status()) : std::nullopt;
}

Async<Result<std::vector<std::string>>> Memory::add_episodes(std::vector<Episode> episodes) {
  std::vector<std::shared_ptr<const PreparedText>> long_texts;
  for (const Episode& episode : episodes) {
    if (episode.content.size() >= large_input_bytes) {
      long_texts.push_back(co_await prepare("", episode.content));
    }
  }
  std::vector<std::string> ids;
  const auto add = [&](StageKey stage, std::size_t index) {
    episodes[index].id = ids.emplace_back(new_id("ep"));
    Result<> added = episodes_.insert(std::move(episodes[index]), stage);
    if (!added && episodes.size() > 1) {
      added.error().message = fmt::format("in episode [{}]: {}", index, added.error().message);
    }
    return added;
  };
  const auto written = co_await stages_.write(
      [&](StageKey stage) { return stages_.in_slices(episodes.size(), std::bind_front(add, stage)); });
  co_await off_loop(episodes.size() * sizeof(Episode), [&] { episodes = std::vector<Episode>(); });
  CO_TRY(written);
  co_return ids;
}

Async<Result<OpenFile>> Memory::export_bundle() {
  co_await pass_gate();
  // The file goes beside the brain, since the folder for temporary files is often small or in RAM.
  auto draft = CO_TRY(create_draft_file(brain_.file().parent_path()));
  fs::remove(draft.path);
  const auto written = co_await brain_.read_snapshot([&, time = now()](brain::Database& reader) {
    return write_bundle(reader, redactor_, bundle_sections_, time, draft.file.get());
  });
  CO_TRY(written);
  std::fseek(draft.file.get(), 0, SEEK_SET);
  co_return std::move(draft.file);
}

Async<Result<ImportReport>> Memory::import_bundle(ByteSource source) {
  const auto lock = co_await imports_.lock();
  co_await tidy_imports();
  BundleImporter importer(ledger_, episodes_, knowledge_, people_, soul_, bundle_sections_);
  decltype(gate_.lock())::value_type closed_gate;
  // NOLINTNEXTLINE(cppcoreguidelines-avoid-capturing-lambda-coroutines): it outlives its one call.
  const auto fill = [&](StageKey stage) -> Async<Result<>> {
    CO_TRY(co_await stage_bundle(source, importer, stage));
    closed_gate = co_await gate_.lock();
    co_return Result<>();
  };
  const auto finish = [&] {
    Result<> finished = importer.finish();
    if (!finished) {
      closed_gate.reset();
    }
    return finished;
  };
  const auto written = co_await stages_.write(fill, finish);
  CO_TRY(written);
  ImportReport report = importer.report();
  const std::size_t merged = co_await settle_import(brain_, stages_, knowledge_, sink_);
  report.knowledge -= merged;
  report.skipped += merged;
  co_return report;
}

Async<> Memory::pass_gate() {
  const auto lock = co_await gate_.lock();
  if (brain_.database().query_integer("SELECT is_erasing FROM memory_state") != 0) {
    throw brain::StorageError("an erasure could not be finished; the Engine keeps trying");
  }
}

Async<Result<>> Memory::finish_scrub() {
  co_await scrubber_.let_finish();
  if (!scrubber_.is_due()) {
    co_return Result<>();
  }
  co_return co_await scrubber_.scrub();
}

Async<> Memory::tidy_imports() {
  {
    const auto lock = co_await gate_.lock();
    co_await settle_import(brain_, stages_, knowledge_, sink_);
  }
  // The hidden items of an import that was killed would be mistaken for duplicates.
  co_await stages_.sweep();
}

json::object Memory::full_soul(std::string_view scope) const {
  return with_profile(full_soul_json(brain_.database(), scope),
                      read_profile(brain_.database(), scope, now()));
}

Async<Result<>> Memory::stage_bundle(const ByteSource& source, BundleImporter& importer, StageKey stage) {
  BundleSplitter splitter;
  while (true) {
    const std::string bytes = CO_TRY(co_await source());
    const auto split = [&]() -> Result<std::vector<BundlePiece>> {
      auto whole = TRY(splitter.feed(bytes));
      return with_soul_split(std::move(whole));
    };
    std::vector<BundlePiece> pieces = CO_TRY(co_await off_loop(split));
    std::vector<std::shared_ptr<const PreparedText>> long_texts;
    for (const BundlePiece& piece : pieces) {
      if (const auto content = string_at(object_or_empty(piece.value), "content");
          content.size() >= large_input_bytes) {
        long_texts.push_back(co_await prepare(heading_in(piece), content));
      }
    }
    const auto add = [&](std::size_t index) { return importer.add(pieces[index], stage); };
    Result<> added = co_await stages_.in_slices(pieces.size(), add);
    co_await off_loop([&] { std::vector<BundlePiece>().swap(pieces); });
    if (!added || bytes.empty()) {
      co_return added;
    }
  }
}

}  // namespace engine::memory
