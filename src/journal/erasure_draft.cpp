#include "journal/erasure_draft.hpp"

#include <algorithm>
#include <ranges>

#include "brain/schema.hpp"
#include "journal/event_json.hpp"
#include "journal/released_frames.hpp"
#include "journal/stored_json.hpp"
#include "journal/task_labels.hpp"

namespace engine::journal {
namespace {

std::string with_later_blocks(brain::Database& database, const MessageEdit& edit) {
  json::value blocks = parse_stored_json(edit.content);
  std::ranges::copy(read_body(database, edit.key).blocks | std::views::drop(edit.blocks_read),
                    std::back_inserter(blocks.as_array()));
  return dump(blocks);
}

}  // namespace

void make_edit(brain::Database& database, const MessageEdit& edit) {
  const auto write = [&](std::string_view content) {
    database.execute(
        "UPDATE messages SET content = ?, context_view = coalesce(?, context_view) WHERE key = ?",
        {content, edit.view, edit.key});
  };
  if (database.query_integer("SELECT json_array_length(content) > ? FROM messages WHERE key = ?",
                             {edit.blocks_read, edit.key}) == 1) {
    write(with_later_blocks(database, edit));
  } else {
    write(edit.content);
  }
}

void make_edit(brain::Database& database, const CommitEdit& edit) {
  // This does not name the column of the events, which format 10 calls otherwise.
  database.execute("REPLACE INTO events SELECT last_id, task, ? FROM events WHERE last_id = ?",
                   {edit.body, edit.last_id});
}

void make_edit(brain::Database& database, const RecordEdit& edit) {
  database.execute("UPDATE records SET body = ? WHERE key = ? AND turn = ?",
                   {edit.body, edit.key, edit.turn});
}

void make_edit(brain::Database& database, const TitleEdit& edit) {
  database.execute("UPDATE tasks SET title = ? WHERE key = ? AND title = ?",
                   {edit.after, edit.task, edit.before});
}

bool make_edit(brain::Database& database, const UnusedMedia& edit) {
  database.execute(R"(
      DELETE FROM media_uses WHERE task = ?1 AND digest = ?2
        AND NOT EXISTS (SELECT 1 FROM messages WHERE task = ?1 AND key > ?3 AND instr(content, ?2)))",
                   {edit.task, edit.digest, edit.last_message});
  const bool is_used = database.query("SELECT 1 FROM media_uses WHERE digest = ?", {edit.digest}).next();
  return is_used || delete_some_media(database, edit.digest);
}

ErasureDraft::ErasureDraft(brain::Database& database)
    : database_(database),
      has_frames_(brain::has_column(database, "events", "frames")),
      has_titles_(brain::has_column(database, "tasks", "title")) {}

MessageBody ErasureDraft::body_of(std::int64_t message) const {
  MessageBody body = read_body(database_, message);
  if (const auto edited = messages.find(message); edited != messages.end()) {
    body.blocks = parse_stored_json(edited->second.content).as_array();
    if (const auto& view = edited->second.view) {
      body.view = parse_stored_json(*view);
    }
  }
  return body;
}

void ErasureDraft::edit_message(std::int64_t task, std::int64_t message, const MessageBody& before,
                                const MessageBody& after) {
  MessageEdit& edit =
      messages.try_emplace(message, MessageEdit{.key = message, .blocks_read = before.blocks.size()})
          .first->second;
  edit.content = dump(after.blocks);
  if (after.view != before.view) {
    edit.view = dump(after.view);
  }
  tasks_with_edited_messages.insert(task);
}

bool ErasureDraft::edit_title(std::int64_t task, const std::function<std::string(std::string_view)>& edit) {
  if (!has_titles_) {
    return false;
  }
  const std::string stored = labels_of(database_, task).title;
  const std::string title = titles.contains(task) ? titles.at(task).after : stored;
  std::string edited = edit(title);
  if (edited == title) {
    return false;
  }
  titles[task] = {task, stored, std::move(edited)};
  return true;
}

void ErasureDraft::edit_records(std::int64_t task, const std::function<void(json::object&)>& edit) {
  for (brain::Rows rows = database_.query(
           "SELECT records.key, turn, body FROM turns JOIN records ON turn = turns.key WHERE task = ?",
           {task});
       rows.next();) {
    const std::int64_t key = rows.integer(0);
    const std::string_view body = records.contains(key) ? records.at(key).body : rows.view(2);
    json::value record = parse_stored_json(body);
    edit(record.as_object());
    if (std::string text = dump(record); text != body) {
      records[key] = {key, rows.integer(1), std::move(text)};
    }
  }
}

std::set<std::int64_t> ErasureDraft::edit_events(
    std::int64_t task, std::string_view task_id,
    const std::function<void(const std::vector<Envelope*>&)>& edit) {
  const auto before = commits_of(task);
  auto after = before;
  std::vector<Envelope*> events;
  for (Envelope& envelope : std::views::join(after)) {
    events.push_back(&envelope);
  }
  edit(events);

  std::set<std::int64_t> changed;
  for (std::size_t position = 0; position < after.size(); ++position) {
    const std::vector<Envelope>& commit = after[position];
    const std::size_t changed_earlier = changed.size();
    for (std::size_t index = 0; index < commit.size(); ++index) {
      if (members_of(before[position][index]) != members_of(commit[index])) {
        changed.insert(commit[index].id);
      }
    }
    if (changed.size() > changed_earlier) {
      const std::int64_t last_id = commit.back().id;
      commits[last_id] = {last_id, has_frames_ ? encode_frames(commit, task_id) : encode_commit(commit)};
    }
  }
  return changed;
}

std::vector<UnusedMedia> ErasureDraft::unused_media(std::int64_t task) const {
  const std::int64_t last_message = database_.query_integer("SELECT max(key) FROM messages").value_or(0);
  std::vector<UnusedMedia> unused;
  for (brain::Rows uses = database_.query("SELECT digest FROM media_uses WHERE task = ?", {task});
       uses.next();) {
    unused.push_back({task, uses.text(0), last_message});
  }
  for (brain::Rows rows = database_.query("SELECT key, content FROM messages WHERE task = ?", {task});
       !unused.empty() && rows.next();) {
    const auto edited = messages.find(rows.integer(0));
    const std::string_view content = edited != messages.end() ? edited->second.content : rows.view(1);
    std::erase_if(unused, [&](const UnusedMedia& media) { return content.contains(media.digest); });
  }
  return unused;
}

std::vector<std::vector<Envelope>> ErasureDraft::commits_of(std::int64_t task) const {
  std::vector<std::vector<Envelope>> found;
  for (brain::Rows rows = database_.query("SELECT * FROM events WHERE task = ? ORDER BY last_id", {task});
       rows.next();) {
    const std::int64_t last_id = rows.integer(0);
    const auto edited = commits.find(last_id);
    const std::string_view body = edited != commits.end() ? edited->second.body : rows.view(2);
    found.push_back(has_frames_ ? decode_frames(body, last_id)
                                : decode_commit(parse_stored_json(body).as_object(), last_id));
  }
  return found;
}

}  // namespace engine::journal
