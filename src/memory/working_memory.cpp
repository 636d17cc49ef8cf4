#include "memory/working_memory.hpp"

#include <map>
#include <ranges>

#include "brain/transaction.hpp"
#include "memory/ledger.hpp"

namespace engine::memory {

WorkingMemory::WorkingMemory(brain::Database& database, const Clock& clock, bool is_volatile)
    : database_(database), clock_(clock), is_volatile_(is_volatile) {
  if (is_volatile) {
    // A temporary table is kept in memory, and hides the brain's table of the same name.
    database_.execute_script(
        "CREATE TEMP TABLE memory_notes (key INTEGER PRIMARY KEY, task_id, name, message_id, expires_at, "
        "value, "
        "UNIQUE (task_id, name, message_id))");
  }
}

void WorkingMemory::write(std::string_view task_id, const Note& note) {
  brain::Transaction transaction(database_);
  database_.execute("DELETE FROM memory_notes WHERE expires_at <= ?", {clock_.now()});
  database_.execute("INSERT OR REPLACE INTO memory_notes VALUES (NULL, ?, ?, ?, ?, ?)",
                    {task_id, note.key, note.message_id, note.expires_at, note.value});
  transaction.commit();
}

std::vector<Note> WorkingMemory::versions(std::string_view task_id) const {
  brain::Rows rows = database_.query(
      "SELECT name, value, message_id, expires_at FROM memory_notes WHERE task_id = ? AND expires_at > ? "
      "ORDER BY key",
      {task_id, clock_.now()});
  std::vector<Note> found;
  while (rows.next()) {
    found.push_back({rows.text(0), rows.text(1), rows.text(2), rows.time(3)});
  }
  return found;
}

void WorkingMemory::replace(std::string_view task_id, const Note& before, const std::optional<Note>& after) {
  const auto row = database_.query_integer(
      "SELECT key FROM memory_notes WHERE task_id = ? AND name = ? AND message_id = ? AND value = ?",
      {task_id, before.key, before.message_id, before.value});
  if (after) {
    database_.execute("UPDATE OR REPLACE memory_notes SET name = ?, value = ? WHERE key = ?",
                      {after->key, after->value, row});
  } else {
    database_.execute("DELETE FROM memory_notes WHERE key = ?", {row});
  }
}

bool WorkingMemory::erase_some(std::string_view task_id) {
  return database_.execute(
             "DELETE FROM memory_notes WHERE key IN (SELECT key FROM memory_notes WHERE task_id = ? LIMIT "
             "50)",
             {task_id}) > 0;
}

std::vector<std::string> WorkingMemory::task_ids() const {
  std::vector<std::string> ids;
  for (brain::Rows rows = database_.query("SELECT DISTINCT task_id FROM memory_notes"); rows.next();) {
    ids.push_back(rows.text(0));
  }
  return ids;
}

std::vector<Note> WorkingMemory::newest_of(const std::vector<Note>& candidates) const {
  std::map<std::string, Note> newest;
  for (const Note& note : std::views::reverse(candidates)) {
    if (!newest.contains(note.key) && !has_tombstone(database_, note.message_id)) {
      newest.emplace(note.key, note);
    }
  }
  std::vector<Note> standing;
  for (auto& [key, note] : newest) {
    if (!note.value.empty()) {
      standing.push_back(std::move(note));
    }
  }
  return standing;
}

std::optional<Time> WorkingMemory::first_expiry() const {
  return database_.query_integer("SELECT min(expires_at) FROM main.memory_notes")
      .transform(from_microseconds);
}

bool WorkingMemory::drop_expired() {
  return database_.execute(
             "DELETE FROM main.memory_notes WHERE key IN "
             "(SELECT key FROM main.memory_notes WHERE expires_at <= ? ORDER BY expires_at LIMIT 50)",
             {clock_.now()}) > 0;
}

}  // namespace engine::memory
