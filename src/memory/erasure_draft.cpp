#include "memory/erasure_draft.hpp"

#include <algorithm>

#include "memory/people.hpp"
#include "memory/standing.hpp"
#include "memory/validity.hpp"

namespace engine::memory {
namespace {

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

Erasure ErasureDraft::erase(const std::set<std::string>& item_ids, const std::set<std::string>& message_ids) {
  const std::set<ItemKey> to_erase = items_to_erase(item_ids, message_ids);
  erased_.insert(to_erase.begin(), to_erase.end());
  Erasure erasure;
  const auto add_survivors = [this](std::set<std::string>& ids, const std::vector<ItemKey>& keys) {
    for (const ItemKey key : keys) {
      if (!erased_.contains(key)) {
        ids.insert(id_of(database_, key));
      }
    }
  };
  for (const ItemKey key : to_erase) {
    erased_ids_.insert(erasure.erased.emplace_back(record_of(key)).id);
    add_survivors(erasure.changed_people, people_in(database_, key));
    add_survivors(erasure.changed, facts_replaced_by(database_, key));
  }
  erasure.changed.insert(erasure.changed_people.begin(), erasure.changed_people.end());

  const auto is_forgotten = [&](const Source& source) { return message_ids.contains(source.message_id); };
  for (const std::string& id : message_ids) {
    for (const ItemKey key :
         database_.query_integers("SELECT item FROM memory_sources WHERE message_id = ?", {id})) {
      if (!erased_.contains(key) && std::erase_if(record_of(key).sources, is_forgotten) > 0) {
        erasure.changed.insert(record_of(key).id);
      }
    }
  }
  return erasure;
}

void ErasureDraft::rewrite(ItemKey key, std::string text) {
  record_of(key).text = std::move(text);
}

void ErasureDraft::rewrite_quotation(ItemKey key, std::string_view message_id, std::string quotation) {
  std::ranges::find(record_of(key).sources, message_id, &Source::message_id)->quotation =
      std::move(quotation);
}

std::vector<const ItemRecord*> ErasureDraft::items_linked_to(const std::string& message_id) {
  const std::vector<ItemKey> linked = memory::items_linked_to(database_, message_id);
  std::set<ItemKey> keys(linked.begin(), linked.end());
  // Once an item has gone, its id is no more than that of a message which is not in the journal.
  if (erased_ids_.contains(message_id)) {
    std::ranges::copy(
        database_.query_integers("SELECT item FROM memory_echoes WHERE origin = ?", {message_id}),
        std::inserter(keys, keys.end()));
  }
  std::vector<const ItemRecord*> items;
  for (const ItemKey key : keys) {
    if (!erased_.contains(key)) {
      items.push_back(&record_of(key));
    }
  }
  return items;
}

ItemRecord& ErasureDraft::record_of(ItemKey key) {
  const auto known = records_.find(key);
  return known != records_.end() ? known->second : records_[key] = read_record(database_, key);
}

std::set<ItemKey> ErasureDraft::items_to_erase(const std::set<std::string>& item_ids,
                                               const std::set<std::string>& message_ids) {
  std::set<ItemKey> to_erase;
  for (const std::string& id : item_ids) {
    if (const auto key = database_.query_integer("SELECT key FROM memory_items WHERE id = ?", {id})) {
      to_erase.insert(*key);
    }
  }
  const MessageStates state_of = [&](const std::string& id) {
    return message_ids.contains(id) ? MessageState::forgotten : stored_state_of(database_, id);
  };
  std::set<ItemKey> judged;
  for (const std::string& id : message_ids) {
    for (const ItemKey key : memory::items_linked_to(database_, id)) {
      const bool is_origin =
          database_.query("SELECT 1 FROM memory_echoes WHERE item = ? AND origin = ?", {key, id}).next();
      if (is_origin || (judged.insert(key).second && has_forgotten_sources(database_, key, state_of))) {
        to_erase.insert(key);
      }
    }
  }
  add_dependants(database_, to_erase);
  std::erase_if(to_erase, [this](ItemKey key) { return erased_.contains(key); });
  return to_erase;
}

TaskItems items_of_task(brain::Database& database, const std::string& task_id,
                        const std::map<std::string, std::string>& heirs) {
  TaskItems items;
  std::set<ItemKey> passed_episodes;
  for (const ItemKey key :
       database.query_integers("SELECT item FROM memory_episodes WHERE task_id = ?", {task_id})) {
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
    items.passings.push_back({.key = key, .task_id = task_id, .heir = heir});
    items.passed[episode.id] = heir;
    passed_episodes.insert(key);
  }
  for (brain::Rows sources = database.query(
           "SELECT item, message_id FROM memory_sources WHERE task_id = ? ORDER BY +message_id", {task_id});
       sources.next();) {
    const ItemKey key = sources.integer(0);
    if (passed_episodes.contains(key)) {
      continue;
    }
    const auto heir = heirs.find(sources.text(1));
    if (heir == heirs.end()) {
      items.message_ids.insert(sources.text(1));
      continue;
    }
    items.passings.push_back({key, heir->first, task_id, heir->second});
    if (std::string id = id_of(database, key); !items.item_ids.contains(id)) {
      items.passed.emplace(std::move(id), heir->second);
    }
  }
  return items;
}

}  // namespace engine::memory
