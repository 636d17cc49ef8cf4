#include "memory/side_effects.hpp"

#include "brain/transaction.hpp"

namespace engine::memory {

void write_for(brain::Database& database, std::string_view reply_id, const std::function<void()>& write) {
  brain::Transaction transaction(database);
  const auto newest = database.query_integer("SELECT max(key) FROM memory_items").value_or(0);
  write();
  database.execute("UPDATE memory_sources SET written_for = nullif(?, '') WHERE item > ?",
                   {reply_id, newest});
  transaction.commit();
}

void note_ending(brain::Database& database, std::string_view fact_id, std::string_view message_id) {
  database.execute(
      "INSERT OR REPLACE INTO memory_endings "
      "SELECT item, ?, stated_until FROM memory_facts JOIN memory_items ON key = item WHERE id = ?",
      {message_id, fact_id});
}

void follow_endings(brain::Database& database, Knowledge& knowledge, std::string_view message_id) {
  for (const ItemKey key :
       keys_of(database.query("SELECT item FROM memory_endings WHERE message_id = ?", {message_id}))) {
    const auto until = database.query_integer(
        "SELECT min(until) FROM memory_endings LEFT JOIN memory_tombstones USING (message_id) "
        "WHERE item = ? AND forgotten IS NULL",
        {key});
    database.execute(
        "UPDATE memory_facts SET stated_until = ?1, valid_until = ?1, replaced_by = NULL "
        "WHERE item = ?2 AND stated_until IS NOT ?1",
        {until, key});
    knowledge.settle(key);
  }
}

}  // namespace engine::memory
