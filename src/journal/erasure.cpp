#include "journal/erasure.hpp"

#include <algorithm>

#include "journal/packed_frames.hpp"
#include "journal/stored_json.hpp"

namespace engine {
namespace {

struct StoredText {
  std::int64_t key;
  std::string text;
};

std::vector<StoredText> read_texts(Rows rows) {
  std::vector<StoredText> texts;
  while (rows.next()) {
    texts.push_back({rows.integer(0), rows.text(1)});
  }
  return texts;
}

std::vector<std::int64_t> read_keys(Rows rows) {
  std::vector<std::int64_t> keys;
  while (rows.next()) {
    keys.push_back(rows.integer(0));
  }
  return keys;
}

std::optional<std::int64_t> optional_key(const Rows& row, int column) {
  return row.is_null(column) ? std::nullopt : std::optional(row.integer(column));
}

struct Frame {
  /// The `event:` and `id:` lines, and the name of the last.
  std::string_view head;
  std::string_view data;

  [[nodiscard]] std::string id() const {
    const std::string_view from_id = head.substr(head.find("\nid: ") + std::size("id: "));
    return std::string(from_id.substr(0, from_id.find('\n')));
  }
};

std::vector<Frame> split_frames(std::string_view frames) {
  constexpr std::string_view data_field = "\ndata: ";
  std::vector<Frame> found;
  while (!frames.empty()) {
    const std::size_t data = frames.find(data_field) + data_field.size();
    const std::size_t end = frames.find("\n\n");
    found.push_back({frames.substr(0, data), frames.substr(data, end - data)});
    frames.remove_prefix(end + 2);
  }
  return found;
}

void void_signed_reasoning(Database& database, std::int64_t leaf) {
  json::value view = to_stored(ContextView());
  if (Rows nearest = database.query(R"(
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

void drop_unused_media(Database& database) {
  database.execute("DELETE FROM media WHERE digest NOT IN (SELECT digest FROM media_uses)");
}

}  // namespace

TaskOutline read_outline(Database& database, std::int64_t task) {
  Rows row = database.query("SELECT id, leaf, root IS NULL FROM tasks WHERE key = ?", {task});
  row.next();
  TaskOutline outline{
      .id = row.text(0),
      .leaf = optional_key(row, 1),
      .open_turn = database.query_integer(
          "SELECT max(key) FROM turns WHERE task = ? AND last_event_id IS NULL", {task}),
      .sub_agents = read_keys(database.query("SELECT key FROM tasks WHERE root = ?", {task}))};
  for (Rows rows = database.query(R"(
      SELECT messages.key, messages.id, parent, turn, coalesce(turns.id, ''), role, created_at,
        ?2 AND role = 'user' AND EXISTS (SELECT 1 FROM json_each(content) WHERE value ->> 'type' != 'context')
      FROM messages LEFT JOIN turns ON turns.key = turn WHERE messages.task = ?1)",
                                  {task, row.integer(2)});
       rows.next();) {
    outline.messages[rows.integer(0)] = {.id = rows.text(1),
                                         .parent = optional_key(rows, 2),
                                         .turn = rows.integer(3),
                                         .turn_id = rows.text(4),
                                         .role = enum_named<Role>(rows.view(5)),
                                         .is_request = rows.integer(7) != 0,
                                         .created_at = rows.time(6)};
  }
  return outline;
}

MessageBody read_body(Database& database, std::int64_t message) {
  Rows row =
      database.query("SELECT content, coalesce(context_view, 'null') FROM messages WHERE key = ?", {message});
  row.next();
  MessageBody body;
  body.blocks = parse_stored_json(row.view(0)).as_array();
  body.view = parse_stored_json(row.view(1));
  return body;
}

void write_body(Database& database, std::int64_t message, const MessageBody& body) {
  database.execute("UPDATE messages SET content = ?, context_view = nullif(?, 'null') WHERE key = ?",
                   {dump(body.blocks), dump(body.view), message});
}

void settle_rewritten_messages(Database& database, std::int64_t task) {
  if (const auto leaf = database.query_integer("SELECT leaf FROM tasks WHERE key = ?", {task})) {
    void_signed_reasoning(database, *leaf);
  }
  if (database.execute("DELETE FROM media_uses WHERE task = ?1 AND NOT EXISTS ("
                       "SELECT 1 FROM messages WHERE task = ?1 AND instr(content, digest))",
                       {task}) > 0) {
    drop_unused_media(database);
  }
}

void edit_records(Database& database, std::int64_t task, const std::function<void(json::object&)>& edit) {
  for (const auto& [key, body] : read_texts(database.query(
           "SELECT records.key, body FROM turns JOIN records ON turn = turns.key WHERE task = ?", {task}))) {
    json::value record = parse_stored_json(body);
    edit(record.as_object());
    if (const std::string text = dump(record); text != body) {
      database.execute("UPDATE records SET body = ? WHERE key = ?", {text, key});
    }
  }
}

std::vector<std::string> edit_events(Database& database, std::int64_t task,
                                     const std::function<void(std::vector<json::object>&)>& edit) {
  auto commits = read_texts(
      database.query("SELECT last_id, frames FROM events WHERE task = ? ORDER BY last_id", {task}));
  std::vector<json::object> before;
  for (StoredText& commit : commits) {
    commit.text = unpack_frames(commit.text);
    for (const Frame& frame : split_frames(commit.text)) {
      before.push_back(parse_stored_json(frame.data).as_object());
    }
  }
  std::vector<json::object> after = before;
  edit(after);

  std::vector<std::string> changed;
  std::size_t index = 0;
  for (const StoredText& commit : commits) {
    std::string frames;
    for (const Frame& frame : split_frames(commit.text)) {
      const bool is_changed = after[index] != before[index];
      frames.append(frame.head).append(is_changed ? dump(after[index]) : frame.data).append("\n\n");
      if (is_changed) {
        changed.push_back(frame.id());
      }
      ++index;
    }
    if (frames != commit.text) {
      database.execute("UPDATE events SET frames = ? WHERE last_id = ?", {pack_frames(frames), commit.key});
    }
  }
  return changed;
}

std::set<std::string> event_ids_of(Database& database, std::int64_t task) {
  std::set<std::string> ids;
  for (Rows rows = database.query("SELECT frames FROM events WHERE task = ?", {task}); rows.next();) {
    const std::string frames = unpack_frames(rows.view(0));
    std::ranges::transform(split_frames(frames), std::inserter(ids, ids.end()), &Frame::id);
  }
  return ids;
}

std::vector<std::int64_t> tasks_that_recalled(Database& database, std::string_view item_id) {
  return read_keys(database.query("SELECT task FROM recalls WHERE item_id = ?", {item_id}));
}

std::vector<std::string> items_recalled_with(Database& database, std::string_view message_id) {
  std::vector<std::string> ids;
  for (Rows rows = database.query(
           "SELECT DISTINCT item_id FROM messages CROSS JOIN recalls USING (task) WHERE id = ?",
           {message_id});
       rows.next();) {
    ids.push_back(rows.text(0));
  }
  return ids;
}

std::vector<std::int64_t> drop_souls_with(Database& database, std::string_view text) {
  return read_keys(database.query("UPDATE tasks SET soul = NULL WHERE instr(soul, ?) RETURNING key", {text}));
}

void add_pending_erasure(Database& database, std::int64_t turn, const std::set<std::int64_t>& fingerprints) {
  for (const std::int64_t fingerprint : fingerprints) {
    database.execute("INSERT OR IGNORE INTO pending_erasures VALUES (?, ?)", {turn, fingerprint});
  }
}

std::set<std::int64_t> pending_erasure(Database& database, std::int64_t turn) {
  const auto fingerprints =
      read_keys(database.query("SELECT fingerprint FROM pending_erasures WHERE turn = ?", {turn}));
  return {fingerprints.begin(), fingerprints.end()};
}

std::optional<std::int64_t> find_task(Database& database, std::string_view id, Time created_at) {
  return database.query_integer("SELECT key FROM tasks WHERE id = ? AND created_at = ?", {id, created_at});
}

std::map<std::string, std::string> heirs_of(Database& database, std::int64_t task) {
  std::map<std::string, std::string> heirs;
  for (Rows rows = database.query(R"(
      SELECT own.id, tasks.id FROM messages AS own
      CROSS JOIN messages AS copy ON copy.id = own.id AND copy.task != own.task
      CROSS JOIN tasks ON tasks.key = copy.task
      WHERE own.task = ? ORDER BY copy.key)",
                                  {task});
       rows.next();) {
    heirs.emplace(rows.text(0), rows.text(1));
  }
  return heirs;
}

void delete_task(Database& database, std::int64_t task) {
  database.execute("DELETE FROM tasks WHERE key = ?", {task});
  drop_unused_media(database);
}

}  // namespace engine
