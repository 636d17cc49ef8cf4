#include "memory/forgetting.hpp"

#include "brain/transaction.hpp"
#include "memory/side_effects.hpp"
#include "memory/standing.hpp"
#include "memory/validity.hpp"

namespace engine::memory {

Erasure Forgetting::erase(const std::set<std::string>& item_ids, const std::set<std::string>& message_ids) {
  brain::Database& database = ledger_.database();
  Erasure erasure = ErasureDraft(database).erase(item_ids, message_ids);
  brain::Transaction transaction(database, brain::Durability::synced);
  for (const std::string& id : message_ids) {
    mark_forgotten(id);
  }
  for (const ItemRecord& item : erasure.erased) {
    erase_item(item.key);
  }
  for (const std::string& id : message_ids) {
    drop_links_to(id);
  }
  database.execute("UPDATE memory_state SET unscrubbed = unscrubbed + 1");
  transaction.commit();
  return erasure;
}

void Forgetting::mark_forgotten(std::string_view message_id) {
  ledger_.database().execute("INSERT OR REPLACE INTO memory_tombstones VALUES (?, 1)", {message_id});
}

void Forgetting::erase_item(ItemKey key) {
  // Nothing may be stored that rests on the item, either.
  ledger_.database().execute(
      "INSERT OR REPLACE INTO memory_tombstones SELECT id, 1 FROM memory_items WHERE key = ?", {key});
  keep_replacements_by(ledger_.database(), key);
  ledger_.erase(key);
}

void Forgetting::drop_links_to(const std::string& message_id) {
  // What survives may now rest on messages that are set aside alone.
  update_visibility({message_id});
  ledger_.database().execute("DELETE FROM memory_sources WHERE message_id = ?", {message_id});
  ledger_.database().execute("DELETE FROM memory_endings WHERE message_id = ?", {message_id});
}

void Forgetting::rewrite(ItemKey key, std::string_view text) {
  ledger_.rewrite(key, text);
  // The old text must not count as a duplicate of what is left.
  ledger_.database().execute("UPDATE memory_facts SET value_key = hex(randomblob(16)) WHERE item = ?", {key});
  ledger_.database().execute("UPDATE memory_state SET unscrubbed = unscrubbed + 1");
}

void Forgetting::rewrite_quotation(ItemKey key, std::string_view message_id, std::string_view quotation) {
  ledger_.database().execute("UPDATE memory_sources SET quotation = ? WHERE item = ? AND message_id = ?",
                             {quotation, key, message_id});
}

void Forgetting::pass_on(const Passing& passing) {
  if (passing.message_id.empty()) {
    ledger_.database().execute("UPDATE memory_episodes SET task_id = ? WHERE item = ?",
                               {passing.heir, passing.key});
    ledger_.database().execute("UPDATE memory_sources SET task_id = ? WHERE item = ? AND +task_id = ?",
                               {passing.heir, passing.key, passing.task_id});
  } else {
    ledger_.database().execute("UPDATE memory_sources SET task_id = ? WHERE item = ? AND message_id = ?",
                               {passing.heir, passing.key, passing.message_id});
  }
}

std::vector<AffectedItem> Forgetting::set_aside(const std::vector<std::string>& message_ids) {
  brain::Transaction transaction(ledger_.database());
  for (const std::string& id : message_ids) {
    ledger_.database().execute("INSERT OR IGNORE INTO memory_tombstones VALUES (?, 0)", {id});
    follow_endings(ledger_.database(), knowledge_, id);
  }
  auto hidden = update_visibility(message_ids);
  transaction.commit();
  return hidden;
}

std::vector<AffectedItem> Forgetting::bring_back(const std::vector<std::string>& message_ids) {
  brain::Transaction transaction(ledger_.database());
  for (const std::string& id : message_ids) {
    ledger_.database().execute("DELETE FROM memory_tombstones WHERE message_id = ? AND NOT forgotten", {id});
    follow_endings(ledger_.database(), knowledge_, id);
  }
  auto shown = update_visibility(message_ids);
  transaction.commit();
  return shown;
}

bool Forgetting::is_withdrawn(std::string_view message_id) const {
  return has_tombstone(ledger_.database(), message_id);
}

std::vector<AffectedItem> Forgetting::update_visibility(const std::vector<std::string>& message_ids) {
  brain::Database& database = ledger_.database();
  const MessageStates state_of = std::bind_front(stored_state_of, std::ref(database));
  std::vector<AffectedItem> changed;
  for (const std::string& id : message_ids) {
    for (const ItemKey key : items_linked_to(database, id)) {
      const bool is_hidden = belongs_aside(database, key, state_of);
      if (database.execute("UPDATE memory_items SET set_aside = ?2 WHERE key = ?1 AND set_aside != ?2",
                           {key, is_hidden}) > 0) {
        knowledge_.settle(key);
        const ItemRecord item = read_record(database, key);
        changed.push_back({item.id, item.kind, item.text});
      }
    }
  }
  return changed;
}

}  // namespace engine::memory
