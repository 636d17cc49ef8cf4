#include "workspace/checkpoint_store.hpp"

#include "brain/transaction.hpp"

namespace engine::workspace {
namespace {

FileHistory read_checkpoints(brain::Database& database, const std::string& condition,
                             brain::SqlValues values) {
  FileHistory history;
  for (brain::Rows rows = database.query(
           "SELECT changes, moves, is_sure, gap, turn FROM checkpoints WHERE " + condition + " ORDER BY key",
           values);
       rows.next();) {
    history.push_back({sandbox::changes_from(rows.view(0)), sandbox::moves_from(rows.view(1)),
                       rows.integer(2) != 0, rows.text(3), rows.integer(4)});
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

std::int64_t CheckpointStore::add(const TaskPosition& position, const Checkpoint& checkpoint, Time now) {
  const std::string changes = sandbox::to_fields(checkpoint.changes);
  const std::string moves = sandbox::to_fields(checkpoint.moves);
  return database_.insert(
      "INSERT INTO checkpoints (task, turn, message, taken_at, is_sure, gap, changes, moves) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
      {position.task, position.turn, position.message, now, checkpoint.is_sure, checkpoint.gap,
       brain::Blob{changes}, brain::Blob{moves}});
}

std::int64_t CheckpointStore::latest_key() {
  return database_.query_integer("SELECT max(key) FROM checkpoints").value_or(0);
}

FileHistory CheckpointStore::in_range(const CheckpointRange& range) {
  return read_checkpoints(database_, "task = ? AND message >= ? AND key >= ?",
                          {range.task, range.from_message, range.from_checkpoint});
}

FileHistory CheckpointStore::sure_of_turn(const TaskPosition& position) {
  return read_checkpoints(database_, "task = ? AND turn = ? AND is_sure", {position.task, position.turn});
}

FileHistory CheckpointStore::sure_after(std::int64_t key) {
  return read_checkpoints(database_, "key > ? AND is_sure", {key});
}

void CheckpointStore::copy_to_fork(std::int64_t source, std::int64_t fork,
                                   const std::map<std::int64_t, std::int64_t>& copies) {
  if (copies.empty()) {
    return;
  }
  std::map<std::int64_t, std::int64_t> message_by_checkpoint;
  for (brain::Rows rows =
           database_.query("SELECT key, message FROM checkpoints WHERE task = ? AND message BETWEEN ? AND ?",
                           {source, copies.begin()->first, copies.rbegin()->first});
       rows.next();) {
    // Work on a branch that the fork lacks goes with the copied message before it.
    message_by_checkpoint[rows.integer(0)] = std::prev(copies.upper_bound(rows.integer(1)))->second;
  }
  for (const auto& [checkpoint, message] : message_by_checkpoint) {
    database_.execute(
        "INSERT INTO checkpoints (task, turn, message, taken_at, is_sure, gap, changes, moves) "
        "SELECT ?, 0, ?, taken_at, 0, gap, changes, moves FROM checkpoints WHERE key = ?",
        {fork, message, checkpoint});
  }
}

void CheckpointStore::mark_pending(std::int64_t checkpoint) {
  database_.execute("UPDATE checkpoints SET is_pending = 1 WHERE key = ?", {checkpoint});
}

std::optional<std::pair<std::int64_t, sandbox::FileChanges>> CheckpointStore::oldest_pending() {
  brain::Rows row =
      database_.query("SELECT key, changes FROM checkpoints WHERE is_pending ORDER BY key LIMIT 1");
  if (!row.next()) {
    return std::nullopt;
  }
  return std::pair(row.integer(0), sandbox::changes_from(row.view(1)));
}

void CheckpointStore::finish_pending(std::int64_t checkpoint, const sandbox::FileChanges& done) {
  const std::string fields = sandbox::to_fields(done);
  database_.execute("UPDATE checkpoints SET is_pending = 0, changes = ? WHERE key = ?",
                    {brain::Blob{fields}, checkpoint});
}

bool CheckpointStore::needs_collecting(Time time) {
  return database_.query_integer("SELECT 1 FROM checkpoint_state WHERE collected_at < ?", {time}).has_value();
}

std::string CheckpointStore::expire_before(Time time) {
  database_.execute(
      "UPDATE checkpoints SET changes = x'', moves = x'', gap = 'the checkpoint has expired' "
      "WHERE taken_at < ? AND length(changes) > 0 AND NOT is_pending",
      {time});
  std::string fields;
  for (brain::Rows rows = database_.query("SELECT changes FROM checkpoints"); rows.next();) {
    fields += rows.view(0);
  }
  return fields;
}

void CheckpointStore::set_collected(Time time) {
  database_.execute("UPDATE checkpoint_state SET collected_at = ?", {time});
}

}  // namespace engine::workspace
