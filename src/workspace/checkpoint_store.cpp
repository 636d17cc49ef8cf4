#include "workspace/checkpoint_store.hpp"

#include "base/off_loop.hpp"
#include "brain/transaction.hpp"

namespace engine::workspace {
namespace {

constexpr std::size_t checkpoint_part_bytes = 256U << 10U;

brain::Blob part_of_fields(std::string_view fields, std::size_t start) {
  return {fields.substr(std::min(start, fields.size()), checkpoint_part_bytes)};
}

/// `row` begins with `changes`, `moves` and `parts`.
EncodedCheckpoint joined_with_parts(brain::Database& database, const brain::Rows& row) {
  EncodedCheckpoint whole{.changes = std::string(row.view(0)), .moves = std::string(row.view(1))};
  if (const auto batch = row.optional_integer(2)) {
    for (brain::Rows parts = database.query(
             "SELECT changes, moves FROM checkpoint_parts WHERE batch = ? ORDER BY position", {*batch});
         parts.next();) {
      whole.changes += parts.view(0);
      whole.moves += parts.view(1);
    }
  }
  return whole;
}

FileHistory read_checkpoints(brain::Database& database, const std::string& condition,
                             brain::SqlValues values) {
  FileHistory history;
  for (brain::Rows rows =
           database.query("SELECT changes, moves, parts, is_sure, gap, turn FROM checkpoints WHERE " +
                              condition + " ORDER BY key",
                          values);
       rows.next();) {
    const EncodedCheckpoint whole = joined_with_parts(database, rows);
    history.push_back({sandbox::changes_from(whole.changes), sandbox::moves_from(whole.moves),
                       rows.integer(3) != 0, rows.text(4), rows.integer(5)});
  }
  return history;
}

}  // namespace

std::string CheckpointStore::latest_snapshot() {
  brain::Rows row = database_.query("SELECT snapshot FROM checkpoint_state");
  return row.next() ? row.text(0) : "";
}

void CheckpointStore::set_latest_snapshot(std::string_view name) {
  database_.execute("UPDATE checkpoint_state SET snapshot = ?", {name});
}

void CheckpointStore::add_recording(const StoredRecording& recording, Time now) {
  const auto& [task, turn, message] = recording.position;
  brain::Transaction transaction(database_);
  database_.execute(
      "INSERT INTO checkpoint_state SELECT '', ? WHERE NOT EXISTS (SELECT 1 FROM checkpoint_state)", {now});
  database_.execute("INSERT INTO recordings (name, task, turn, message) VALUES (?, ?, ?, ?)",
                    {recording.name, task, turn, message});
  transaction.commit();
}

bool CheckpointStore::update_recording(const StoredRecording& recording) {
  return database_.execute(
             "UPDATE recordings SET turn = ?, message = ?, stored_bytes = ?, needs_snapshot = ? WHERE name = "
             "?",
             {recording.position.turn, recording.position.message, recording.stored_bytes,
              recording.needs_snapshot, recording.name}) > 0;
}

void CheckpointStore::remove_recording(std::string_view name) {
  database_.execute("DELETE FROM recordings WHERE name = ?", {name});
}

std::vector<StoredRecording> CheckpointStore::recordings() {
  std::vector<StoredRecording> recordings;
  for (brain::Rows rows = database_.query(
           "SELECT name, task, turn, message, stored_bytes, needs_snapshot FROM recordings ORDER BY rowid");
       rows.next();) {
    recordings.push_back({rows.text(0),
                          {rows.integer(1), rows.integer(2), rows.integer(3)},
                          rows.integer(4),
                          rows.integer(5) != 0});
  }
  return recordings;
}

Async<> CheckpointStore::store_parts(EncodedCheckpoint& checkpoint) {
  const std::size_t size = std::max(checkpoint.changes.size(), checkpoint.moves.size());
  if (size <= checkpoint_part_bytes) {
    co_return;
  }
  const std::int64_t batch =
      database_.query_integer("SELECT max(batch) FROM checkpoint_parts").value_or(0) + 1;
  TimeSlice slice;
  for (std::size_t start = checkpoint_part_bytes; start < size; start += checkpoint_part_bytes) {
    database_.execute("INSERT INTO checkpoint_parts (batch, position, changes, moves) VALUES (?, ?, ?, ?)",
                      {batch, static_cast<std::int64_t>(start), part_of_fields(checkpoint.changes, start),
                       part_of_fields(checkpoint.moves, start)});
    co_await slice.yield_if_spent();
  }
  checkpoint.changes = checkpoint.changes.substr(0, checkpoint_part_bytes);
  checkpoint.moves = checkpoint.moves.substr(0, checkpoint_part_bytes);
  checkpoint.parts = batch;
}

Async<> CheckpointStore::drop_unused_parts() {
  TimeSlice slice;
  while (database_.execute("DELETE FROM checkpoint_parts WHERE rowid = (SELECT rowid FROM checkpoint_parts "
                           "WHERE NOT EXISTS (SELECT 1 FROM checkpoints WHERE parts = batch) LIMIT 1)") > 0) {
    co_await slice.yield_if_spent();
  }
}

std::int64_t CheckpointStore::add(const TaskPosition& position, const EncodedCheckpoint& checkpoint,
                                  Time now) {
  return database_.insert(
      "INSERT INTO checkpoints (task, turn, message, taken_at, is_sure, is_pending, gap, changes, moves, "
      "parts) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      {position.task, position.turn, position.message, now, checkpoint.is_sure, checkpoint.is_pending,
       checkpoint.gap, brain::Blob{checkpoint.changes}, brain::Blob{checkpoint.moves}, checkpoint.parts});
}

std::int64_t CheckpointStore::latest_key() {
  return database_.query_integer("SELECT max(key) FROM checkpoints").value_or(0);
}

FileHistory CheckpointStore::in_range(const CheckpointRange& range) {
  return read_checkpoints(database_, "task = ? AND message >= ? AND key BETWEEN ? AND ?",
                          {range.task, range.from_message, range.from_checkpoint, range.to_checkpoint});
}

FileHistory CheckpointStore::sure_of_turn(const TaskPosition& position) {
  return read_checkpoints(database_, "task = ? AND turn = ? AND is_sure", {position.task, position.turn});
}

FileHistory CheckpointStore::sure_after(std::int64_t key) {
  return read_checkpoints(database_, "key > ? AND is_sure", {key});
}

std::size_t CheckpointStore::bytes_of_turn(const TaskPosition& position) {
  const auto bytes = database_.query_integer(
      "SELECT coalesce(sum(length(changes)), 0) FROM checkpoints WHERE task = ? AND turn = ? AND is_sure",
      {position.task, position.turn});
  return static_cast<std::size_t>(bytes.value_or(0));
}

std::map<std::int64_t, std::int64_t> CheckpointStore::places_in_fork(
    std::int64_t source, const std::map<std::int64_t, std::int64_t>& copies) {
  std::map<std::int64_t, std::int64_t> message_by_checkpoint;
  for (brain::Rows rows =
           database_.query("SELECT key, message FROM checkpoints WHERE task = ? AND message BETWEEN ? AND ?",
                           {source, copies.begin()->first, copies.rbegin()->first});
       rows.next();) {
    // Work on a branch that the fork lacks goes with the copied message before it.
    message_by_checkpoint[rows.integer(0)] = std::prev(copies.upper_bound(rows.integer(1)))->second;
  }
  return message_by_checkpoint;
}

void CheckpointStore::copy_to_fork(std::int64_t checkpoint, std::int64_t fork, std::int64_t message) {
  database_.execute(
      "INSERT INTO checkpoints (task, turn, message, taken_at, is_sure, gap, changes, moves, parts) "
      "SELECT ?, 0, ?, taken_at, 0, gap, changes, moves, parts FROM checkpoints WHERE key = ?",
      {fork, message, checkpoint});
}

std::optional<std::int64_t> CheckpointStore::oldest_pending() {
  return database_.query_integer("SELECT key FROM checkpoints WHERE is_pending ORDER BY key LIMIT 1");
}

sandbox::FileChanges CheckpointStore::changes_of(std::int64_t checkpoint) {
  FileHistory found = read_checkpoints(database_, "key = ?", {checkpoint});
  return found.empty() ? sandbox::FileChanges() : std::move(found.front().changes);
}

void CheckpointStore::finish_pending(std::int64_t checkpoint) {
  database_.execute("UPDATE checkpoints SET is_pending = 0 WHERE key = ?", {checkpoint});
}

void CheckpointStore::finish_pending(std::int64_t checkpoint, const EncodedCheckpoint& done) {
  database_.execute("UPDATE checkpoints SET is_pending = 0, changes = ?, parts = ? WHERE key = ?",
                    {brain::Blob{done.changes}, done.parts, checkpoint});
}

bool CheckpointStore::needs_collecting(Time time) {
  return database_.query_integer("SELECT 1 FROM checkpoint_state WHERE collected_at < ?", {time}).has_value();
}

std::vector<std::int64_t> CheckpointStore::taken_before(Time time) {
  std::vector<std::int64_t> keys;
  for (brain::Rows rows = database_.query(
           "SELECT key FROM checkpoints WHERE taken_at < ? AND length(changes) > 0 AND NOT is_pending",
           {time});
       rows.next();) {
    keys.push_back(rows.integer(0));
  }
  return keys;
}

void CheckpointStore::expire(std::int64_t checkpoint) {
  database_.execute(
      "UPDATE checkpoints SET changes = x'', moves = x'', parts = NULL, gap = 'the checkpoint has expired' "
      "WHERE key = ?",
      {checkpoint});
}

std::string CheckpointStore::all_changes() {
  std::string fields;
  for (brain::Rows rows = database_.query("SELECT changes, moves, parts FROM checkpoints"); rows.next();) {
    fields += joined_with_parts(database_, rows).changes;
  }
  return fields;
}

void CheckpointStore::set_collected(Time time) {
  database_.execute("UPDATE checkpoint_state SET collected_at = ?", {time});
}

}  // namespace engine::workspace
