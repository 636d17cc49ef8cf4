#include "journal/erasure.hpp"

#include <algorithm>

#include "brain/schema.hpp"
#include "journal/event_json.hpp"
#include "journal/stored_json.hpp"

namespace engine::journal {

TaskOutline read_outline(brain::Database& database, std::int64_t task) {
  brain::Rows row = database.query("SELECT id, leaf, root IS NULL FROM tasks WHERE key = ?", {task});
  row.next();
  TaskOutline outline{.id = row.text(0),
                      .leaf = row.optional_integer(1),
                      .open_turn = database.query_integer(
                          "SELECT max(key) FROM turns WHERE task = ? AND last_event_id IS NULL", {task}),
                      .sub_agents = database.query_integers("SELECT key FROM tasks WHERE root = ?", {task})};
  for (brain::Rows rows = database.query(R"(
      SELECT messages.key, messages.id, parent, turn, coalesce(turns.id, ''), role, created_at,
        ?2 AND role = 'user' AND EXISTS (SELECT 1 FROM json_each(content) WHERE value ->> 'type' != 'context')
      FROM messages LEFT JOIN turns ON turns.key = turn WHERE messages.task = ?1)",
                                         {task, row.integer(2)});
       rows.next();) {
    outline.messages[rows.integer(0)] = {.id = rows.text(1),
                                         .parent = rows.optional_integer(2),
                                         .turn = rows.integer(3),
                                         .turn_id = rows.text(4),
                                         .role = enum_named<Role>(rows.view(5)).value(),
                                         .is_request = rows.integer(7) != 0,
                                         .created_at = rows.time(6)};
  }
  return outline;
}

MessageBody read_body(brain::Database& database, std::int64_t message) {
  brain::Rows row =
      database.query("SELECT content, coalesce(context_view, 'null') FROM messages WHERE key = ?", {message});
  row.next();
  MessageBody body;
  body.blocks = parse_stored_json(row.view(0)).as_array();
  body.view = parse_stored_json(row.view(1));
  return body;
}

void write_body(brain::Database& database, std::int64_t message, const MessageBody& body) {
  database.execute("UPDATE messages SET content = ?, context_view = nullif(?, 'null') WHERE key = ?",
                   {dump(body.blocks), dump(body.view), message});
}

void void_signed_reasoning(brain::Database& database, std::int64_t task) {
  const auto leaf = database.query_integer("SELECT leaf FROM tasks WHERE key = ?", {task});
  if (!leaf) {
    return;
  }
  json::value view = as_json(ContextView());
  if (brain::Rows nearest = database.query(R"(
      WITH RECURSIVE path (parent, view) AS (
        SELECT parent, context_view FROM messages WHERE key = ?
        UNION ALL SELECT messages.parent, context_view FROM path JOIN messages ON key = path.parent
          WHERE view IS NULL)
      SELECT view FROM path WHERE view IS NOT NULL)",
                                           {leaf});
      nearest.next()) {
    view = parse_stored_json(nearest.view(0));
  }
  view.as_object()["rewritten_before"] =
      database.query_integer("SELECT position + 1 FROM messages WHERE key = ?", {leaf}).value();
  database.execute("UPDATE messages SET context_view = ? WHERE key = ?", {dump(view), leaf});
}

void edit_commit(brain::Database& database, std::int64_t task, std::int64_t last_id,
                 const std::function<void(Event&)>& edit) {
  std::vector<Envelope> commit;
  if (brain::Rows row =
          database.query("SELECT body FROM events WHERE last_id = ? AND task = ?", {last_id, task});
      row.next()) {
    commit = decode_commit(parse_stored_json(row.view(0)).as_object(), last_id);
  }
  if (!commit.empty()) {
    std::ranges::for_each(commit, edit, &Envelope::event);
    database.execute("UPDATE events SET body = ? WHERE last_id = ?", {encode_commit(commit), last_id});
  }
}

std::vector<std::int64_t> tasks_that_recalled(brain::Database& database, std::string_view item_id) {
  return database.query_integers("SELECT task FROM recalls WHERE item_id = ?", {item_id});
}

std::vector<std::string> items_recalled_with(brain::Database& database, std::string_view message_id) {
  std::vector<std::string> ids;
  for (brain::Rows rows = database.query(
           "SELECT DISTINCT item_id FROM messages CROSS JOIN recalls USING (task) WHERE id = ?",
           {message_id});
       rows.next();) {
    ids.push_back(rows.text(0));
  }
  return ids;
}

void drop_soul(brain::Database& database, std::int64_t task) {
  database.execute("UPDATE tasks SET soul = NULL WHERE key = ?", {task});
}

std::vector<std::int64_t> tasks_with_in_soul(brain::Database& database, std::string_view text) {
  return database.query_integers("SELECT key FROM tasks WHERE instr(soul, ?)", {text});
}

void add_pending_erasure(brain::Database& database, std::int64_t turn,
                         std::span<const std::int64_t> fingerprints) {
  for (const std::int64_t fingerprint : fingerprints) {
    database.execute("INSERT OR IGNORE INTO pending_erasures SELECT key, ? FROM turns WHERE key = ?",
                     {fingerprint, turn});
  }
}

std::int64_t count_pending_erasure(brain::Database& database, std::int64_t turn) {
  return database.query_integer("SELECT count(*) FROM pending_erasures WHERE turn = ?", {turn}).value();
}

std::set<std::int64_t> pending_erasure(brain::Database& database, std::int64_t turn) {
  const auto fingerprints =
      database.query_integers("SELECT fingerprint FROM pending_erasures WHERE turn = ?", {turn});
  return {fingerprints.begin(), fingerprints.end()};
}

void drop_pending_erasure(brain::Database& database, std::int64_t turn) {
  database.execute("DELETE FROM pending_erasures WHERE turn = ?", {turn});
}

std::optional<std::int64_t> uncleared_turn(brain::Database& database) {
  return database.query_integer(
      "SELECT turn FROM pending_erasures CROSS JOIN turns ON key = turn WHERE last_event_id IS NOT NULL");
}

std::optional<std::int64_t> find_task(brain::Database& database, std::string_view id, Time created_at) {
  return database.query_integer("SELECT key FROM tasks WHERE id = ? AND created_at = ?", {id, created_at});
}

std::map<std::string, std::string> forks_by_message(brain::Database& database, std::int64_t task) {
  std::map<std::string, std::string> heirs;
  for (brain::Rows rows = database.query(R"(
      SELECT own.id, tasks.id FROM messages AS own
      CROSS JOIN messages AS copy ON copy.id = own.id AND copy.task != own.task
      CROSS JOIN tasks ON tasks.key = copy.task
      WHERE own.task = ? AND tasks.root IS NULL ORDER BY copy.key)",
                                         {task});
       rows.next();) {
    heirs.emplace(rows.text(0), rows.text(1));
  }
  return heirs;
}

bool delete_some_media(brain::Database& database, std::string_view digest) {
  if (brain::has_column(database, "media_parts", "position") &&
      database.execute("DELETE FROM media_parts WHERE digest = ?1 AND position = "
                       "(SELECT max(position) FROM media_parts WHERE digest = ?1)",
                       {digest}) > 0) {
    return false;
  }
  database.execute("DELETE FROM media WHERE digest = ?", {digest});
  return true;
}

void delete_task(brain::Database& database, std::int64_t task) {
  database.execute("DELETE FROM tasks WHERE key = ?", {task});
  database.execute("DELETE FROM media WHERE digest NOT IN (SELECT digest FROM media_uses)");
}

}  // namespace engine::journal
