#include "memory/search/reindex.hpp"

#include <ranges>

#include <fmt/format.h>

#include "base/log.hpp"
#include "brain/transaction.hpp"
#include "memory/search/keyword_index.hpp"

namespace engine::memory {
namespace {

constexpr std::int64_t max_batch_items = 64;
constexpr std::size_t max_batch_bytes = 32'000;

struct Outdated {
  ItemKey key;
  std::string stored;
  Store store;
  IndexedTerms wanted;
};

struct Batch {
  std::vector<Outdated> items;
  /// The key at which the next batch starts, or 0 after the last.
  ItemKey next = 0;
};

Batch read_batch(brain::Database& database, ItemKey from) {
  const brain::Transaction snapshot(database);
  Batch batch;
  std::size_t bytes = 0;
  for (const ItemKey key :
       database.query_integers("SELECT key FROM memory_items WHERE key <= ? ORDER BY key DESC LIMIT ?",
                               {from, max_batch_items})) {
    auto stored = stored_keywords(database, key);
    const auto item = read_indexed_text(database, key);
    batch.next = key - 1;
    if (!stored || !item) {
      continue;
    }
    if (IndexedTerms wanted = indexed_terms(item->text, item->speaker, item->said_at);
        *stored != wanted.text) {
      bytes += wanted.text.size();
      batch.items.push_back({key, std::move(*stored), item->store, std::move(wanted)});
    }
    if (bytes >= max_batch_bytes) {
      break;
    }
  }
  return batch;
}

void write_batch(brain::Database& database, const Batch& batch) {
  brain::Transaction transaction(database);
  // FTS5 starts a new segment whenever a row's number is not above the last one's.
  for (const Outdated& item : std::views::reverse(batch.items)) {
    // An item that was erased or cut since it was read must not get its old words back.
    if (stored_keywords(database, item.key) == item.stored) {
      remove_keywords(database, item.key);
      add_keywords(database, item.key, item.store, item.wanted);
    }
  }
  database.execute("UPDATE memory_state SET reindex_from = ?", {batch.next});
  transaction.commit();
}

}  // namespace

std::optional<IndexedText> read_indexed_text(brain::Database& database, ItemKey key) {
  brain::Rows row = database.query(R"(
      SELECT kind, coalesce(subject || ' ' || attribute || ' ' || value, ''), text, speaker, occurred_at
      FROM memory_items
      LEFT JOIN memory_facts AS fact ON fact.item = key
      LEFT JOIN memory_episodes AS episode ON episode.item = key
      WHERE key = ?)",
                                   {key});
  const auto store = row.next() ? store_of(static_cast<ItemKind>(row.integer(0))) : std::nullopt;
  if (!store) {
    return std::nullopt;
  }
  const auto said_at = row.is_null(4) ? std::nullopt : std::optional(row.time(4));
  return IndexedText{*store, fmt::format("{} {}", row.view(1), row.view(2)), row.text(3), said_at};
}

Async<> reindex_keywords(brain::Brain& brain, Scrubber& scrubber, std::stop_token stop) {
  brain::Database& database = brain.database();
  try {
    ItemKey next = database.query_integer("SELECT reindex_from FROM memory_state").value();
    while (next > 0 && !stop.stop_requested()) {
      const Batch batch =
          co_await brain.read([next](brain::Database& reader) { return read_batch(reader, next); });
      write_batch(database, batch);
      next = batch.next;
      co_await scrubber.let_finish();
    }
  } catch (const brain::StorageError& failure) {
    log::error("memory", "cannot re-index keywords until the next start",
               {.extra = {{"cause", failure.what()}}});
  }
}

}  // namespace engine::memory
