#include "memory/episodes.hpp"

#include "base/ids.hpp"
#include "brain/transaction.hpp"

namespace engine::memory {
namespace {

/// When a fact of its own scope that was learned from the episode was replaced, or else when it became
/// outdated. If the later value came from the same episode, the episode describes the change and is not out
/// of date.
std::optional<Time> replacement_time(brain::Database& database, ItemKey episode, std::string_view scope) {
  const auto time = database.query_integer(R"(
      WITH messages (id) AS (
        SELECT message_id FROM memory_sources WHERE item = ?1
        UNION ALL SELECT origin FROM memory_echoes WHERE item = ?1),
      learned (key, id, scope) AS (
        SELECT key, memory_live.id, scope FROM messages
        CROSS JOIN memory_sources ON message_id = messages.id
        CROSS JOIN memory_live ON key = item
        UNION ALL SELECT key, memory_live.id, scope FROM messages CROSS JOIN memory_live USING (id))
      SELECT coalesce(min(valid_until), (SELECT outdated_at FROM memory_episodes WHERE item = ?1))
      FROM learned CROSS JOIN memory_facts ON item = key
      WHERE scope = ?2 AND replaced_by IS NOT NULL AND replaced_by NOT IN (SELECT id FROM learned))",
                                           {episode, scope});
  return time.transform(from_microseconds);
}

}  // namespace

Result<std::string> Episodes::add(Episode episode) {
  TRY(clean(episode));
  TRY(ledger_.check(episode.provenance));
  if (auto duplicate = duplicate_of(episode)) {
    return std::move(*duplicate);
  }
  episode.id = new_id("ep");
  brain::Transaction transaction(ledger_.database());
  write(episode, StageKey::none);
  transaction.commit();
  return episode.id;
}

Result<> Episodes::correct(Episode episode) {
  TRY(clean(episode));
  brain::Database& database = ledger_.database();
  const ItemKey key = find_item(database, episode.id, ItemKind::episode).value();
  brain::Transaction transaction(database);
  database.execute("UPDATE memory_episodes SET occurred_at = ?, speaker = ?, outdated_at = ? WHERE item = ?",
                   {episode.occurred_at, episode.speaker, episode.outdated_at, key});
  ledger_.correct(key, episode.content);
  transaction.commit();
  return {};
}

void Episodes::mark_outdated(std::string_view id) {
  ledger_.database().execute(
      "UPDATE memory_episodes SET outdated_at = coalesce(outdated_at, ?) "
      "WHERE item = (SELECT key FROM memory_items WHERE id = ?)",
      {ledger_.now(), id});
}

std::optional<Episode> Episodes::find(std::string_view id) const {
  const auto key = find_item(ledger_.database(), id, ItemKind::episode);
  return key ? read_episode(ledger_.database(), *key) : std::nullopt;
}

std::optional<Episode> Episodes::said_in(std::string_view message_id) const {
  return read_episode_of(ledger_.database(), message_id);
}

std::vector<Episode> Episodes::of_task(std::string_view task_id) const {
  return read_all(ledger_.database(), read_episode,
                  "SELECT item FROM memory_episodes WHERE task_id = ? ORDER BY item", {task_id});
}

Result<> Episodes::insert(Episode episode, StageKey stage) {
  TRY(clean(episode));
  write(episode, stage);
  return {};
}

Result<> Episodes::clean(Episode& episode) const {
  episode.occurred_at = episode.occurred_at.value_or(ledger_.now());
  if (episode.provenance.sources.empty()) {
    episode.provenance.sources.push_back({.task_id = episode.task_id});
  }
  TRY(ledger_.clean_text("content", episode.content));
  TRY(ledger_.clean_label("speaker", episode.speaker));
  return ledger_.clean_label("source", episode.source);
}

void Episodes::write(const Episode& episode, StageKey stage) {
  const ItemKey key = ledger_.add({.id = episode.id,
                                   .kind = ItemKind::episode,
                                   .text = episode.content,
                                   .speaker = episode.speaker,
                                   .said_at = episode.occurred_at,
                                   .provenance = episode.provenance,
                                   .stage = stage});
  ledger_.database().execute("INSERT INTO memory_episodes VALUES (?, ?, ?, ?, ?, ?, ?)",
                             {key, episode.is_summary, episode.occurred_at, episode.task_id, episode.speaker,
                              episode.source, episode.outdated_at});
}

std::optional<std::string> Episodes::duplicate_of(const Episode& episode) const {
  brain::Rows duplicate = ledger_.database().query(
      "SELECT id FROM memory_sources JOIN memory_live ON key = item WHERE message_id = ? AND kind = ? AND "
      "text = ? AND scope = ?",
      {episode.provenance.sources.front().message_id, std::to_underlying(ItemKind::episode), episode.content,
       episode.provenance.scope});
  return duplicate.next() ? std::optional(duplicate.text(0)) : std::nullopt;
}

std::optional<Episode> read_episode(brain::Database& database, ItemKey key) {
  brain::Rows row = database.query(
      "SELECT id, text, occurred_at, task_id, speaker, source, is_summary, scope, outdated_at "
      "FROM memory_episodes JOIN memory_live ON key = item WHERE item = ?",
      {key});
  if (!row.next()) {
    return std::nullopt;
  }
  return Episode{.id = row.text(0),
                 .content = row.text(1),
                 .occurred_at = row.time(2),
                 .task_id = row.text(3),
                 .speaker = row.text(4),
                 .source = row.text(5),
                 .is_summary = row.integer(6) != 0,
                 .provenance = read_provenance(database, key),
                 .replaced_at = replacement_time(database, key, row.view(7)),
                 .outdated_at = row.optional_integer(8).transform(from_microseconds)};
}

std::optional<Episode> read_episode_of(brain::Database& database, std::string_view message_id) {
  const auto key = database.query_integer(
      "SELECT item FROM memory_sources CROSS JOIN memory_episodes USING (item) WHERE message_id = ? AND NOT "
      "is_summary",
      {message_id});
  return key ? read_episode(database, *key) : std::nullopt;
}

}  // namespace engine::memory
