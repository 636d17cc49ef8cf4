#include "journal/erasure.hpp"

#include <algorithm>

#include "brain/schema.hpp"
#include "journal/event_json.hpp"
#include "journal/released_frames.hpp"
#include "journal/stored_json.hpp"
#include "journal/task_labels.hpp"

namespace engine::journal {
namespace {

/// The events table of a live brain, or of a copy in format 10.
class CommitRows {
 public:
  CommitRows(brain::Database& database, std::int64_t task) : database_(database), task_(task) {}

  std::vector<std::vector<Envelope>> read() {
    std::vector<std::vector<Envelope>> commits;
    for (brain::Rows rows = database_.query("SELECT * FROM events WHERE task = ? ORDER BY last_id", {task_});
         rows.next();) {
      commits.push_back(has_frames_
                            ? decode_frames(rows.view(2), rows.integer(0))
                            : decode_commit(parse_stored_json(rows.view(2)).as_object(), rows.integer(0)));
    }
    return commits;
  }

  void write(std::span<const Envelope> commit, std::string_view task_id) {
    database_.execute(
        "REPLACE INTO events VALUES (?, ?, ?)",
        {commit.back().id, task_, has_frames_ ? encode_frames(commit, task_id) : encode_commit(commit)});
  }

 private:
  brain::Database& database_;
  std::int64_t task_;
  bool has_frames_ = brain::has_column(database_, "events", "frames");
};

void void_signed_reasoning(brain::Database& database, std::int64_t leaf) {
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

void drop_unused_media(brain::Database& database) {
  database.execute("DELETE FROM media WHERE digest NOT IN (SELECT digest FROM media_uses)");
}

}  // namespace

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

void finish_rewrite(brain::Database& database, std::int64_t task) {
  if (const auto leaf = database.query_integer("SELECT leaf FROM tasks WHERE key = ?", {task})) {
    void_signed_reasoning(database, *leaf);
  }
  if (database.execute("DELETE FROM media_uses WHERE task = ?1 AND NOT EXISTS ("
                       "SELECT 1 FROM messages WHERE task = ?1 AND instr(content, digest))",
                       {task}) > 0) {
    drop_unused_media(database);
  }
}

bool edit_title(brain::Database& database, std::int64_t task,
                const std::function<std::string(std::string_view)>& edit) {
  // A copy in format 10 has no titles.
  if (!brain::has_column(database, "tasks", "title")) {
    return false;
  }
  const std::string title = labels_of(database, task).title;
  return database.execute("UPDATE tasks SET title = ?1 WHERE key = ?2 AND title != ?1", {edit(title), task}) >
         0;
}

void edit_records(brain::Database& database, std::int64_t task,
                  const std::function<void(json::object&)>& edit) {
  std::vector<std::pair<std::int64_t, std::string>> records;
  for (brain::Rows rows = database.query(
           "SELECT records.key, body FROM turns JOIN records ON turn = turns.key WHERE task = ?", {task});
       rows.next();) {
    records.emplace_back(rows.integer(0), rows.text(1));
  }
  for (const auto& [key, body] : records) {
    json::value record = parse_stored_json(body);
    edit(record.as_object());
    if (const std::string text = dump(record); text != body) {
      database.execute("UPDATE records SET body = ? WHERE key = ?", {text, key});
    }
  }
}

std::set<std::int64_t> edit_events(brain::Database& database, std::int64_t task, std::string_view task_id,
                                   const std::function<void(const std::vector<Envelope*>&)>& edit) {
  CommitRows rows(database, task);
  const auto before = rows.read();
  auto after = before;
  std::vector<Envelope*> events;
  for (Envelope& envelope : std::views::join(after)) {
    events.push_back(&envelope);
  }
  edit(events);

  std::set<std::int64_t> changed;
  for (std::size_t commit = 0; commit < after.size(); ++commit) {
    const std::size_t changed_earlier = changed.size();
    for (std::size_t index = 0; index < after[commit].size(); ++index) {
      if (members_of(before[commit][index]) != members_of(after[commit][index])) {
        changed.insert(after[commit][index].id);
      }
    }
    if (changed.size() > changed_earlier) {
      rows.write(after[commit], task_id);
    }
  }
  return changed;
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

std::set<std::int64_t> event_ids_of(brain::Database& database, std::int64_t task) {
  std::set<std::int64_t> ids;
  for (const auto& commit : CommitRows(database, task).read()) {
    std::ranges::transform(commit, std::inserter(ids, ids.end()), &Envelope::id);
  }
  return ids;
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

std::vector<std::int64_t> drop_souls_with(brain::Database& database, std::string_view text) {
  return database.query_integers("UPDATE tasks SET soul = NULL WHERE instr(soul, ?) RETURNING key", {text});
}

void add_pending_erasure(brain::Database& database, std::int64_t turn,
                         const std::set<std::int64_t>& fingerprints) {
  for (const std::int64_t fingerprint : fingerprints) {
    database.execute("INSERT OR IGNORE INTO pending_erasures VALUES (?, ?)", {turn, fingerprint});
  }
}

std::set<std::int64_t> pending_erasure(brain::Database& database, std::int64_t turn) {
  const auto fingerprints =
      database.query_integers("SELECT fingerprint FROM pending_erasures WHERE turn = ?", {turn});
  return {fingerprints.begin(), fingerprints.end()};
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
      WHERE own.task = ? ORDER BY copy.key)",
                                         {task});
       rows.next();) {
    heirs.emplace(rows.text(0), rows.text(1));
  }
  return heirs;
}

void delete_task(brain::Database& database, std::int64_t task) {
  database.execute("DELETE FROM tasks WHERE key = ?", {task});
  drop_unused_media(database);
}

}  // namespace engine::journal
