#include "journal/chat_store.hpp"

#include "journal/message_store.hpp"

namespace engine::journal {

// In these queries `+task` keeps SQLite from choosing the index of all the task's messages over that of ids.

std::vector<MessageVersion> ChatStore::versions(std::int64_t task, std::string_view client_key,
                                                std::string_view id) {
  std::vector<MessageVersion> found;
  for (brain::Rows rows = database_.query(R"(
      SELECT key, id, digest FROM chat_messages CROSS JOIN messages ON key = message
        WHERE chat_messages.task = ?1 AND client_key = ?2
      UNION ALL SELECT key, id, NULL FROM messages WHERE +task = ?1 AND id IN (?2, ?3)
      ORDER BY 1 DESC)",
                                          {task, client_key, id});
       rows.next();) {
    found.push_back({.key = rows.integer(0), .id = rows.text(1)});
    if (!rows.is_null(2)) {
      found.back().digest = rows.text(2);
    }
  }
  return found;
}

void ChatStore::add_version(std::int64_t task, std::string_view client_key, std::int64_t message,
                            std::string_view digest) {
  database_.execute("INSERT OR IGNORE INTO chat_messages VALUES (?, ?, ?, ?)",
                    {task, client_key, message, digest});
}

ChatNode ChatStore::node(std::int64_t message) {
  brain::Rows row = database_.query(R"(
      SELECT id, parent, turn, role,
        role = 'user' AND EXISTS (SELECT 1 FROM json_each(content) WHERE value ->> 'type' != 'context'),
        EXISTS (SELECT 1 FROM chat_turns WHERE chat_turns.turn = messages.turn) OR
        EXISTS (SELECT 1 FROM chat_histories WHERE chat_histories.task = messages.task AND last_message >= ?1)
      FROM messages WHERE key = ?1)",
                                    {message});
  if (!row.next()) {
    throw brain::StorageError("a message of the conversation is missing");
  }
  return {.key = message,
          .id = row.text(0),
          .parent = row.optional_integer(1),
          .turn = row.integer(2),
          .role = enum_named<Role>(row.view(3)).value(),
          .is_request = row.integer(4) != 0,
          .is_known_to_clients = row.integer(5) != 0};
}

std::optional<std::int64_t> ChatStore::last_message_of_turn(std::int64_t task, std::string_view turn_id) {
  return database_.query_integer(
      "SELECT max(key) FROM messages WHERE task = ?1 AND turn = (SELECT key FROM turns WHERE task = ?1 AND "
      "id = ?2)",
      {task, turn_id});
}

std::int64_t ChatStore::end_of_reply(std::int64_t task, const ChatNode& message) {
  if (const auto turn_id = message.role == Role::user ? latest_turn_for(message.key) : std::nullopt) {
    return last_message_of_turn(task, *turn_id).value_or(message.key);
  }
  // Messages of no turn are one chain, in which the user's next message ends a reply.
  std::int64_t last = message.key;
  for (brain::Rows rows = database_.query(
           "SELECT key, role FROM messages WHERE task = ? AND turn = ? AND key > ? ORDER BY key",
           {task, message.turn, message.key});
       rows.next() && (message.turn != no_turn || rows.view(1) != name_of(Role::user));) {
    last = rows.integer(0);
  }
  return last;
}

std::map<std::string, std::string, std::less<>> ChatStore::turn_ids(std::int64_t task) {
  std::map<std::string, std::string, std::less<>> ids;
  for (brain::Rows rows =
           database_.query("SELECT messages.id, turns.id FROM messages CROSS JOIN turns ON turns.key = turn "
                           "WHERE messages.task = ?",
                           {task});
       rows.next();) {
    ids.emplace(rows.text(0), rows.text(1));
  }
  return ids;
}

void ChatStore::add_turn(std::int64_t turn, std::int64_t message) {
  database_.execute("INSERT INTO chat_turns (turn, message) VALUES (?, ?)", {turn, message});
}

std::optional<std::string> ChatStore::latest_turn_for(std::int64_t message) {
  brain::Rows row = database_.query(R"(
      SELECT id FROM turns WHERE key = coalesce((SELECT max(turn) FROM chat_turns WHERE message = ?1),
                                                (SELECT turn FROM messages WHERE key = ?1)))",
                                    {message});
  return row.next() ? std::optional(row.text(0)) : std::nullopt;
}

void ChatStore::note_delivery(std::int64_t task, std::string_view turn_id, std::int64_t event_id) {
  database_.execute(
      "UPDATE chat_turns SET delivered_event_id = ?3 WHERE delivered_event_id < ?3 AND "
      "turn = (SELECT key FROM turns WHERE task = ?1 AND id = ?2)",
      {task, turn_id, event_id});
}

void ChatStore::note_history(std::int64_t task, std::int64_t last_message, std::int64_t last_event_id) {
  database_.execute(R"(
      INSERT INTO chat_histories SELECT key, ?2, ?3 FROM tasks WHERE key = ?1
      ON CONFLICT DO UPDATE SET last_message = max(last_message, ?2), last_event_id = max(last_event_id, ?3)
        WHERE last_message < ?2 OR last_event_id < ?3)",
                    {task, last_message, last_event_id});
}

bool ChatStore::was_delivered(std::int64_t turn, std::int64_t event_id) {
  const auto delivered = database_.query_integer(R"(
      SELECT max(delivered_event_id, coalesce(chat_histories.last_event_id, 0))
      FROM chat_turns JOIN turns ON turns.key = turn LEFT JOIN chat_histories USING (task) WHERE turn = ?)",
                                                 {turn});
  return !delivered || *delivered >= event_id;
}

}  // namespace engine::journal
