#include "observability/event_table.hpp"

namespace engine::observability {

void EventTable::add(const StoredEvent& event, std::optional<std::int64_t> task) {
  const std::int64_t id = database_.insert(
      "INSERT INTO raven_events (at, kind, level, task, task_id, fields, message) "
      "VALUES (?, ?, ?, ?, nullif(?, ''), ?, ?)",
      {event.at, event.kind, event.level, task, event.task_id, dump(event.fields), event.message});
  if (id > capacity) {
    database_.execute("DELETE FROM raven_events WHERE id <= ?", {id - capacity});
  }
}

void EventTable::drop_messages() {
  database_.execute("UPDATE raven_events SET message = NULL WHERE message IS NOT NULL");
}

std::optional<Time> EventTable::oldest() {
  const auto at = database_.query_integer("SELECT min(at) FROM raven_events");
  return at ? std::optional(from_microseconds(*at)) : std::nullopt;
}

void EventTable::drop_through(Time cutoff) {
  database_.execute(
      "DELETE FROM raven_events WHERE id IN (SELECT id FROM raven_events WHERE at <= ? ORDER BY at LIMIT "
      "200)",
      {cutoff});
}

}  // namespace engine::observability
