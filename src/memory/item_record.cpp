#include "memory/item_record.hpp"

#include "memory/ledger.hpp"

namespace engine::memory {

ItemRecord read_record(brain::Database& database, ItemKey key) {
  brain::Rows row = database.query(R"(
      SELECT id, kind, text, coalesce(subject, ''), coalesce(value, ''), coalesce(NOT is_summary, 0)
      FROM memory_items
      LEFT JOIN memory_facts AS fact ON fact.item = key
      LEFT JOIN memory_episodes AS episode ON episode.item = key
      WHERE key = ?)",
                                   {key});
  row.next();
  ItemRecord record{.key = key,
                    .id = row.text(0),
                    .kind = static_cast<ItemKind>(row.integer(1)),
                    .text = row.text(2),
                    .subject = row.text(3),
                    .value = row.text(4),
                    .is_verbatim = row.integer(5) != 0,
                    .sources = read_links(database, key).sources};
  for (brain::Rows replies = database.query(
           "SELECT written_for FROM memory_sources WHERE item = ? AND written_for IS NOT NULL", {key});
       replies.next();) {
    record.written_for.push_back(replies.text(0));
  }
  return record;
}

std::optional<ItemRecord> find_record(brain::Database& database, std::string_view id) {
  const auto key = database.query_integer("SELECT key FROM memory_items WHERE id = ?", {id});
  return key ? std::optional(read_record(database, *key)) : std::nullopt;
}

// In brains and bundles of release 0.1.0, a reply also lists as origins the recalled items that share a word
// with it. That is no evidence, so the last line here and the first in `dependants_of` ignore them.
std::vector<ItemKey> items_linked_to(brain::Database& database, std::string_view message_id) {
  return keys_of(database.query(R"(
      SELECT item FROM memory_sources WHERE message_id = ?1
      UNION SELECT item FROM memory_sources WHERE written_for = ?1
      UNION SELECT item FROM memory_echoes
        WHERE origin = ?1 AND NOT EXISTS (SELECT 1 FROM memory_items WHERE id = ?1))",
                                {message_id}));
}

std::vector<ItemKey> facts_about(brain::Database& database, ItemKey person) {
  return keys_of(
      database.query("SELECT fact.item FROM memory_names JOIN memory_facts AS fact ON subject_key = name_key "
                     "WHERE person = ?",
                     {person}));
}

std::vector<ItemKey> dependants_of(brain::Database& database, ItemKey key) {
  return keys_of(database.query(R"(
      SELECT item FROM memory_echoes CROSS JOIN memory_soul_changes USING (item)
        WHERE origin = (SELECT id FROM memory_items WHERE key = ?1)
      UNION SELECT item FROM memory_names WHERE person = ?1
      UNION SELECT item FROM memory_relationships WHERE person = ?1 OR other = ?1)",
                                {key}));
}

}  // namespace engine::memory
