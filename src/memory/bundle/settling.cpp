#include "memory/bundle/settling.hpp"

#include "brain/transaction.hpp"
#include "memory/validity.hpp"

namespace engine::memory {
namespace {

struct UnsettledItems {
  /// An import shows that the owner wants its items again, even those that were forgotten.
  std::vector<ItemKey> once_forgotten;
  std::vector<ItemKey> with_wrong_windows;
  /// A staged fact is hidden, so a client or a turn may have stored the same meanwhile.
  std::vector<ItemKey> later_facts;
};

UnsettledItems find_unsettled(brain::Database& reader, StageKey stage) {
  const brain::Transaction snapshot(reader);
  const auto first = first_staged(reader, stage);
  if (!first) {
    return {};
  }
  return {.once_forgotten = reader.query_integers(
              "SELECT key FROM memory_items CROSS JOIN memory_tombstones ON message_id = id WHERE key >= ?",
              {first}),
          .with_wrong_windows = unsettled_windows(reader, *first),
          .later_facts =
              reader.query_integers("SELECT item FROM memory_facts CROSS JOIN memory_items ON key = item "
                                    "WHERE item > ? AND stage = 0 AND NOT set_aside",
                                    {first})};
}

Async<> for_each_key(Stages& stages, const std::vector<ItemKey>& keys, std::function<void(ItemKey)> change) {
  std::ignore = co_await stages.in_slices(keys.size(), [&](std::size_t index) {
    change(keys[index]);
    return Result<>();
  });
}

}  // namespace

Async<std::size_t> settle_import(brain::Brain& brain, Stages& stages, Knowledge& knowledge, EventSink& sink) {
  brain::Database& database = brain.database();
  const auto unsettled = database.query_integer("SELECT unsettled_stage FROM memory_state");
  if (!unsettled) {
    co_return 0;
  }
  const StageKey stage{*unsettled};
  const UnsettledItems items =
      co_await brain.read([stage](brain::Database& reader) { return find_unsettled(reader, stage); });
  co_await for_each_key(stages, items.once_forgotten, [&](ItemKey key) {
    database.execute(
        "DELETE FROM memory_tombstones WHERE message_id = (SELECT id FROM memory_items WHERE key = ?)",
        {key});
  });
  co_await for_each_key(stages, items.with_wrong_windows,
                        [&](ItemKey key) { settle_windows(database, sink, {key}); });
  std::size_t merged = 0;
  co_await for_each_key(stages, items.later_facts,
                        [&](ItemKey key) { merged += knowledge.merge_staged(key, stage); });
  database.execute("UPDATE memory_state SET unsettled_stage = NULL");
  co_return merged;
}

}  // namespace engine::memory
