#include "journal/turn_store.hpp"

#include "base/off_loop.hpp"
#include "brain/transaction.hpp"
#include "journal/large_entry.hpp"
#include "journal/stored_json.hpp"

namespace engine::journal {

std::int64_t TurnStore::add(const StoredTurn& turn) {
  return database_.insert(
      "INSERT INTO turns (id, task, options, started_at, idempotency_key, request_digest, start_cursor, "
      "by_token) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
      {turn.id, turn.task, dump(to_json(turn.options)), turn.started_at, turn.idempotency_key,
       turn.request_digest, turn.start_cursor, turn.options.by_token});
}

std::vector<StoredTurn> TurnStore::open_turns() {
  return select("last_event_id IS NULL AND NOT expired AND (SELECT root FROM tasks WHERE key = task) IS NULL",
                {});
}

std::optional<StoredTurn> TurnStore::latest(std::int64_t task) {
  return select_one("task = ? ORDER BY key DESC LIMIT 1", {task});
}

std::optional<StoredTurn> TurnStore::with_id(std::int64_t task, std::string_view id) {
  return select_one("task = ? AND id = ?", {task, id});
}

std::optional<StoredTurn> TurnStore::latest_by_key_holder(std::int64_t task) {
  return select_one("task = ? AND NOT by_token ORDER BY key DESC LIMIT 1", {task});
}

std::optional<StoredTurn> TurnStore::with_idempotency_key(std::int64_t task, std::string_view key) {
  return select_one("task = ? AND idempotency_key = ?", {task, key});
}

void TurnStore::append(std::int64_t turn, const Record& record) {
  append_encoded(turn, dump(to_stored(record)));
}

void TurnStore::append_encoded(std::int64_t turn, std::string_view body) {
  database_.execute("INSERT INTO records (turn, body) VALUES (?, ?)", {turn, body});
}

TurnState TurnStore::fold(std::int64_t turn) {
  TurnState state;
  for (brain::Rows rows = database_.query("SELECT body FROM records WHERE turn = ? ORDER BY key", {turn});
       rows.next();) {
    state.apply(decode_record(rows.view(0), turn, state, database_));
  }
  return state;
}

void TurnStore::close(std::int64_t turn, std::int64_t last_event_id, Time now) {
  database_.execute("UPDATE turns SET last_event_id = ?, ended_at = ? WHERE key = ?",
                    {last_event_id, now, turn});
  // No turn ended after this one. A later time comes from a clock that was ahead, and would keep events too
  // long.
  database_.execute("UPDATE turns SET ended_at = ?1 WHERE ended_at > ?1", {now});
  drop_some_records(turn);
}

bool TurnStore::drop_some_records(std::int64_t turn) {
  brain::Transaction transaction(database_);
  bool has_more = true;
  // One record may have megabytes, all of which deleting overwrites.
  for (const TimeSlice slice; has_more && !slice.is_spent();) {
    has_more =
        database_.execute("DELETE FROM records WHERE key = (SELECT min(key) FROM records WHERE turn = ?)",
                          {turn}) > 0;
  }
  transaction.commit();
  return has_more;
}

std::vector<std::int64_t> TurnStore::ended_with_records() {
  return database_.query_integers(
      "SELECT DISTINCT turn FROM records CROSS JOIN turns ON turns.key = turn WHERE last_event_id IS NOT "
      "NULL");
}

void TurnStore::mark_resumed(std::int64_t turn) {
  database_.execute("UPDATE turns SET end_unseen = 1 WHERE key = ?", {turn});
}

void TurnStore::mark_end_seen(std::int64_t turn) {
  database_.execute(
      "UPDATE turns SET end_unseen = 0 WHERE key = ? AND end_unseen AND last_event_id IS NOT NULL", {turn});
}

std::vector<StoredTurn> TurnStore::select(std::string_view condition, brain::SqlValues values) {
  const std::string sql =
      "SELECT key, id, task, options, started_at, idempotency_key, request_digest, start_cursor, "
      "last_event_id, end_unseen, by_token FROM turns WHERE ";
  std::vector<StoredTurn> turns;
  for (brain::Rows rows = database_.query(sql + std::string(condition), values); rows.next();) {
    const json::value options = parse_stored_json(rows.view(3));
    Fields option_fields(options);
    turns.push_back({.key = rows.integer(0),
                     .id = rows.text(1),
                     .task = rows.integer(2),
                     .options = read_turn_options(option_fields),
                     .started_at = rows.time(4),
                     .idempotency_key = rows.is_null(5) ? std::nullopt : std::optional(rows.text(5)),
                     .request_digest = rows.text(6),
                     .start_cursor = rows.integer(7),
                     .last_event_id = rows.optional_integer(8),
                     .end_unseen = rows.integer(9) != 0});
    // `read_turn_options` skips these two, because `POST /execute` does not take them.
    turns.back().options.client_tools = array_at(options.as_object(), "client_tools");
    turns.back().options.needs_client = flag_at(options.as_object(), "needs_client");
    turns.back().options.by_token = rows.integer(10) != 0;
    turns.back().options.caller = {text_at(options.as_object(), "traceparent"),
                                   text_at(options.as_object(), "tracestate")};
  }
  return turns;
}

std::optional<StoredTurn> TurnStore::select_one(std::string_view condition, brain::SqlValues values) {
  auto turns = select(condition, values);
  return turns.empty() ? std::nullopt : std::optional(std::move(turns.front()));
}

}  // namespace engine::journal
