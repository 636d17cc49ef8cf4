#include "memory/note_expiry.hpp"

namespace engine::memory {

std::optional<Time> first_note_expiry(brain::Database& database) {
  const auto expiry = database.query_integer("SELECT min(expires_at) FROM memory_notes");
  return expiry ? std::optional(from_microseconds(*expiry)) : std::nullopt;
}

void drop_expired_notes(brain::Database& database, Time now) {
  database.execute(
      "DELETE FROM memory_notes WHERE rowid IN "
      "(SELECT rowid FROM memory_notes WHERE expires_at <= ? ORDER BY expires_at LIMIT 50)",
      {now});
}

}  // namespace engine::memory
