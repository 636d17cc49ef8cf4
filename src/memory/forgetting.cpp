#include "memory/forgetting.hpp"

#include <algorithm>

#include "brain/transaction.hpp"
#include "memory/people.hpp"
#include "memory/side_effects.hpp"

namespace engine::memory {
namespace {

/// Whether an item lacks the sources to stand, counting forgotten messages alone or also those set aside.
bool lacks_sources(brain::Database& database, ItemKey key, bool only_forgotten) {
  return database.query_integer(R"(
      SELECT iif(kind = ?3, count(forgotten) > 0, count(forgotten) = count(*))
      FROM memory_items JOIN memory_sources AS source ON item = key
      LEFT JOIN memory_tombstones AS stone ON stone.message_id IN (source.message_id, written_for)
        AND forgotten >= ?2 AND (stone.message_id = source.message_id OR NOT forgotten)
      WHERE key = ?1)",
                                {key, only_forgotten, std::to_underlying(ItemKind::episode)}) == 1;
}

bool has_origin_set_aside(brain::Database& database, ItemKey key) {
  return database
      .query(
          "SELECT 1 FROM memory_echoes JOIN memory_tombstones ON message_id = origin "
          "WHERE item = ? AND NOT forgotten",
          {key})
      .next();
}

void add_dependants(brain::Database& database, std::set<ItemKey>& to_erase) {
  std::vector<ItemKey> unvisited(to_erase.begin(), to_erase.end());
  while (!unvisited.empty()) {
    const ItemKey key = unvisited.back();
    unvisited.pop_back();
    for (const ItemKey dependant : dependants_of(database, key)) {
      if (to_erase.insert(dependant).second) {
        unvisited.push_back(dependant);
      }
    }
  }
}

/// The messages must have their tombstones already.
std::set<ItemKey> items_to_erase(brain::Database& database, const std::set<std::string>& item_ids,
                                 const std::set<std::string>& message_ids) {
  std::set<ItemKey> to_erase;
  for (const std::string& id : item_ids) {
    if (const auto key = database.query_integer("SELECT key FROM memory_items WHERE id = ?", {id})) {
      to_erase.insert(*key);
    }
  }
  for (const std::string& id : message_ids) {
    for (const ItemKey key : items_linked_to(database, id)) {
      const bool is_origin =
          database.query("SELECT 1 FROM memory_echoes WHERE item = ? AND origin = ?", {key, id}).next();
      if (is_origin || lacks_sources(database, key, true)) {
        to_erase.insert(key);
      }
    }
  }
  add_dependants(database, to_erase);
  return to_erase;
}

void add_ids(std::set<std::string>& ids, brain::Rows rows) {
  while (rows.next()) {
    ids.insert(rows.text(0));
  }
}

/// Whether every message that an episode was made from is among `held`.
bool rests_on(const ItemRecord& episode, const std::vector<std::string>& origins,
              const std::map<std::string, std::string>& held) {
  const auto is_held = [&](const std::string& id) { return held.contains(id); };
  const auto is_own = [&](const std::string& id) { return id == episode.id; };
  const auto sources_pass = [&](const auto& test) {
    return std::ranges::all_of(episode.sources, test, &Source::message_id);
  };
  const bool summarises_held =
      sources_pass(is_own) && !origins.empty() && std::ranges::all_of(origins, is_held);
  return (sources_pass(is_held) || summarises_held) && std::ranges::all_of(episode.written_for, is_held);
}

}  // namespace

Erasure Forgetting::erase(const std::set<std::string>& item_ids, const std::set<std::string>& message_ids) {
  brain::Database& database = ledger_.database();
  brain::Transaction transaction(database, brain::Durability::synced);
  for (const std::string& id : message_ids) {
    database.execute("INSERT OR REPLACE INTO memory_tombstones VALUES (?, 1)", {id});
  }
  const std::set<ItemKey> to_erase = items_to_erase(database, item_ids, message_ids);

  Erasure erasure;
  for (const ItemKey key : to_erase) {
    erasure.erased.push_back(read_record(database, key));
    for (const ItemKey person : people_in(database, key)) {
      if (!to_erase.contains(person)) {
        erasure.changed_people.insert(id_of(database, person));
      }
    }
  }
  erasure.changed = erasure.changed_people;
  for (const ItemRecord& item : erasure.erased) {
    // A search that is under way must not show the item either.
    database.execute("INSERT OR REPLACE INTO memory_tombstones VALUES (?, 1)", {item.id});
    std::ranges::move(knowledge_.keep_replacements_by(item.key),
                      std::inserter(erasure.changed, erasure.changed.end()));
    ledger_.erase(item.key);
  }
  // What survives may now rest on messages that are set aside alone.
  update_visibility({message_ids.begin(), message_ids.end()});
  for (const std::string& id : message_ids) {
    add_ids(erasure.changed,
            database.query(
                "SELECT id FROM memory_sources JOIN memory_items ON key = item WHERE message_id = ?", {id}));
    database.execute("DELETE FROM memory_sources WHERE message_id = ?", {id});
    database.execute("DELETE FROM memory_endings WHERE message_id = ?", {id});
  }
  for (const ItemRecord& item : erasure.erased) {
    erasure.changed.erase(item.id);
  }
  database.execute("UPDATE memory_state SET unscrubbed = unscrubbed + 1");
  transaction.commit();
  return erasure;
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

TaskItems Forgetting::release_task(std::string_view task_id,
                                   const std::map<std::string, std::string>& heirs) {
  brain::Database& database = ledger_.database();
  TaskItems items;
  for (const ItemKey key :
       keys_of(database.query("SELECT item FROM memory_episodes WHERE task_id = ?", {task_id}))) {
    const ItemRecord episode = read_record(database, key);
    std::vector<std::string> origins = read_links(database, key).origins;
    // An origin may be an item, and only messages count here.
    std::erase_if(origins, [&](const std::string& id) { return find_record(database, id).has_value(); });
    if (!rests_on(episode, origins, heirs)) {
      items.item_ids.insert(episode.id);
      continue;
    }
    const std::string& source = episode.sources.front().message_id;
    const std::string& heir = heirs.at(heirs.contains(source) ? source : origins.front());
    database.execute("UPDATE memory_episodes SET task_id = ? WHERE item = ?", {heir, key});
    database.execute("UPDATE memory_sources SET task_id = ? WHERE item = ? AND task_id = ?",
                     {heir, key, task_id});
    items.passed[episode.id] = heir;
  }
  for (const auto& [message_id, heir] : heirs) {
    for (const ItemKey key : keys_of(database.query(
             "UPDATE memory_sources SET task_id = ? WHERE message_id = ? AND +task_id = ? RETURNING item",
             {heir, message_id, task_id}))) {
      if (std::string id = id_of(database, key); !items.item_ids.contains(id)) {
        items.passed.emplace(std::move(id), heir);
      }
    }
  }
  add_ids(items.message_ids,
          database.query("SELECT message_id FROM memory_sources WHERE task_id = ?", {task_id}));
  return items;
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
  std::vector<AffectedItem> changed;
  for (const std::string& id : message_ids) {
    for (const ItemKey key : items_linked_to(database, id)) {
      const bool is_hidden = lacks_sources(database, key, false) || has_origin_set_aside(database, key);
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
