#include "rewind/rewind_store.hpp"

#include "base/json.hpp"

namespace engine::rewind {

void RewindStore::add(std::int64_t task, std::string_view id, const StoredRewind& rewind) {
  database_.execute("INSERT INTO rewinds VALUES (?, ?, ?, ?, ?, ?, ?)",
                    {task, id, rewind.checkpoint, rewind.leaf, rewind.last_message,
                     dump(json::value_from(rewind.set_aside)), rewind.first_message});
}

std::optional<StoredRewind> RewindStore::find(std::int64_t task, std::string_view id) {
  brain::Rows row = database_.query(
      "SELECT checkpoint, leaf, last_message, set_aside FROM rewinds WHERE task = ? AND id = ?", {task, id});
  if (!row.next()) {
    return std::nullopt;
  }
  return StoredRewind{.checkpoint = row.integer(0),
                      .leaf = row.is_null(1) ? std::nullopt : std::optional(row.integer(1)),
                      .last_message = row.integer(2),
                      .set_aside = json::value_to<std::vector<std::string>>(parse_stored_json(row.view(3)))};
}

bool RewindStore::was_rewound_before(std::int64_t task, std::int64_t message, std::int64_t later_message) {
  const auto first_message = database_.query_integer(
      "SELECT first_message FROM rewinds WHERE task = ? AND last_message >= ? AND last_message < ? "
      "ORDER BY checkpoint DESC LIMIT 1",
      {task, message, later_message});
  return first_message && *first_message <= message;
}

void RewindStore::note_call(std::int64_t task, std::int64_t message, const IrreversibleCall& call) {
  database_.execute("INSERT OR IGNORE INTO irreversible_calls VALUES (?, ?, ?, ?)",
                    {task, message, call.id, call.tool});
}

std::vector<IrreversibleCall> RewindStore::calls_from(std::int64_t task, std::int64_t message) {
  std::vector<IrreversibleCall> calls;
  for (brain::Rows rows = database_.query(
           "SELECT call_id, tool FROM irreversible_calls WHERE task = ? AND message >= ? ORDER BY rowid",
           {task, message});
       rows.next();) {
    calls.push_back({rows.text(0), rows.text(1)});
  }
  return calls;
}

void RewindStore::copy_to_fork(std::int64_t source, std::int64_t message, std::int64_t fork,
                               std::int64_t copy) {
  database_.execute(
      "INSERT INTO irreversible_calls SELECT ?, ?, call_id, tool FROM irreversible_calls "
      "WHERE task = ? AND message = ? ORDER BY rowid",
      {fork, copy, source, message});
}

}  // namespace engine::rewind
