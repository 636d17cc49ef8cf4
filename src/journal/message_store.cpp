#include "journal/message_store.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "journal/stored_json.hpp"

namespace engine::journal {

std::int64_t MessageStore::append(std::int64_t task, std::int64_t turn, std::optional<std::int64_t> parent,
                                  Message& message, std::int64_t context_tokens,
                                  std::string_view encoded_content) {
  for (MediaBlock* media : media_in(message)) {
    if (media->base64) {
      media->digest = to_hex(sha256(*media->base64));
      database_.execute("INSERT OR IGNORE INTO media VALUES (?, ?)", {media->digest, *media->base64});
      database_.execute("INSERT OR IGNORE INTO media_uses VALUES (?, ?)", {task, media->digest});
    }
  }
  const auto usage = message.usage.transform([](const Usage& spent) { return dump(as_json(spent)); });
  const auto position = database_.query_integer("SELECT position + 1 FROM messages WHERE key = ?", {parent});
  const std::string content = encoded_content.empty() ? dump(as_json(message.content)) : "";
  return database_.insert(
      "INSERT INTO messages (id, task, turn, parent, position, role, origin, created_at, context_tokens, "
      "content, usage) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      {message.id, task, turn, parent, position.value_or(0), name_of(message.role), message.origin,
       message.created_at, context_tokens,
       encoded_content.empty() ? std::string_view(content) : encoded_content, usage});
}

void MessageStore::add_context(std::int64_t message, const ContextBlock& block) {
  database_.execute("UPDATE messages SET content = json_insert(content, '$[#]', json(?)) WHERE key = ?",
                    {dump(as_json(block)), message});
}

void MessageStore::set_view(std::int64_t message, const ContextView& view) {
  database_.execute("UPDATE messages SET context_view = ? WHERE key = ?", {dump(as_json(view)), message});
}

void MessageStore::walk_back(std::optional<std::int64_t> leaf,
                             const std::function<bool(StoredMessage&)>& visit) {
  for (auto key = leaf; key;) {
    StoredMessage stored = get(*key);
    key = stored.parent;
    if (!visit(stored)) {
      return;
    }
  }
}

void MessageStore::load_media(Message& message) {
  for (MediaBlock* media : media_in(message)) {
    load_media(*media);
  }
}

void MessageStore::load_media(MediaBlock& media) {
  if (brain::Rows rows = database_.query("SELECT base64 FROM media WHERE digest = ?", {media.digest});
      rows.next()) {
    media.base64 = std::make_shared<std::string>(rows.view(0));
  }
}

void MessageStore::save_prepared_image(const MediaBlock& image) {
  const auto copy = image.base64 ? std::optional<std::string_view>(*image.base64) : std::nullopt;
  // The original may have been erased while the copy was made.
  database_.execute(
      "INSERT OR IGNORE INTO prepared_images SELECT digest, ?, ?, ? FROM media WHERE digest = ?",
      {image.media_type, copy, image.note, image.digest});
}

bool MessageStore::has_prepared_image(std::string_view digest) {
  return database_.query("SELECT 1 FROM prepared_images WHERE digest = ?", {digest}).next();
}

bool MessageStore::has_media(std::int64_t task) {
  return database_.query("SELECT 1 FROM media_uses WHERE task = ?", {task}).next();
}

void MessageStore::load_for_model(MediaBlock& media) {
  if (media.is_text_only()) {
    return;
  }
  brain::Rows prepared = database_.query(
      "SELECT media_type, base64, note FROM prepared_images WHERE digest = ?", {media.digest});
  if (media.kind == MediaKind::image && prepared.next()) {
    media.is_prepared = true;
    media.media_type = prepared.text(0);
    media.note = prepared.text(2);
    if (!prepared.is_null(1)) {
      media.base64 = std::make_shared<std::string>(prepared.view(1));
      return;
    }
  }
  load_media(media);
}

History MessageStore::history(std::int64_t leaf) {
  std::optional<ContextView> view;
  std::vector<HistoryEntry> entries;
  walk_back(leaf, [&](StoredMessage& stored) {
    if (!view) {
      view = std::move(stored.view);
    }
    if (!view || stored.position >= view->media_before) {
      for (MediaBlock* media : media_in(stored.message)) {
        load_for_model(*media);
      }
    }
    entries.push_back({std::make_shared<Message>(std::move(stored.message)), stored.context_tokens});
    return !view || stored.position > view->first_kept;
  });
  std::ranges::reverse(entries);
  History history{std::move(view).value_or(ContextView()), std::move(entries)};
  for (MediaBlock& media : history.view.attachments) {
    load_for_model(media);
  }
  return history;
}

std::int64_t MessageStore::copy_path(std::int64_t leaf, std::int64_t task, std::int64_t turn) {
  std::vector<std::int64_t> keys;
  walk_back(leaf, [&](const StoredMessage& stored) {
    keys.push_back(stored.key);
    for (const MediaBlock* media : media_in(stored.message)) {
      database_.execute("INSERT OR IGNORE INTO media_uses VALUES (?, ?)", {task, media->digest});
    }
    return true;
  });
  std::ranges::reverse(keys);
  std::optional<std::int64_t> copy;
  for (const std::int64_t key : keys) {
    copy = database_.insert(
        "INSERT INTO messages (task, turn, parent, id, position, role, origin, created_at, context_tokens, "
        "context_view, content, usage) SELECT ?, ?, ?, id, position, role, origin, created_at, "
        "context_tokens, "
        "context_view, content, usage FROM messages WHERE key = ?",
        {task, turn, copy, key});
  }
  return copy.value();
}

std::optional<StoredMessage> MessageStore::find(std::int64_t task, std::string_view id) {
  const auto key = database_.query_integer("SELECT key FROM messages WHERE task = ? AND id = ?", {task, id});
  return key ? std::optional(get(*key)) : std::nullopt;
}

std::vector<std::int64_t> MessageStore::tasks_with(std::string_view id) {
  return database_.query_integers(
      "SELECT task FROM messages CROSS JOIN tasks ON tasks.key = task "
      "WHERE messages.id = ? AND root IS NOT task ORDER BY messages.key",
      {id});
}

std::vector<Message> MessageStore::messages_of_turn(std::int64_t task, std::int64_t turn) {
  std::vector<Message> messages;
  for (brain::Rows rows = database_.query(
           "SELECT key FROM messages WHERE task = ? AND turn = ? AND role != 'tool' ORDER BY key",
           {task, turn});
       rows.next();) {
    messages.push_back(get(rows.integer(0)).message);
  }
  return messages;
}

std::vector<StoredMessage> MessageStore::of_ended_turns(std::int64_t task, std::int64_t after,
                                                        std::size_t limit) {
  std::vector<StoredMessage> messages;
  for (brain::Rows rows =
           database_.query("SELECT messages.key FROM messages CROSS JOIN turns ON turns.key = turn "
                           "WHERE messages.task = ? AND messages.key > ? AND last_event_id IS NOT "
                           "NULL ORDER BY turn, messages.key LIMIT ?",
                           {task, after, limit});
       rows.next();) {
    messages.push_back(get(rows.integer(0)));
  }
  return messages;
}

bool MessageStore::belongs_to(std::int64_t message, std::int64_t task) {
  return database_.query_integer("SELECT task FROM messages WHERE key = ?", {message}) == task;
}

StoredMessage MessageStore::get(std::int64_t key) {
  brain::Rows row = database_.query(
      "SELECT parent, position, context_tokens, context_view, id, role, content, origin, created_at, usage "
      "FROM messages WHERE key = ?",
      {key});
  if (!row.next()) {
    throw brain::StorageError("a message of the conversation is missing");
  }
  StoredMessage stored{.key = key,
                       .parent = row.optional_integer(0),
                       .position = row.integer(1),
                       .context_tokens = row.integer(2),
                       .message = {.id = row.text(4),
                                   .role = enum_named<Role>(row.view(5)).value(),
                                   .content = from_json<std::vector<Block>>(parse_stored_json(row.view(6))),
                                   .origin = row.text(7),
                                   .created_at = row.time(8)}};
  if (!row.is_null(3)) {
    stored.view = from_json<ContextView>(parse_stored_json(row.view(3)));
  }
  if (!row.is_null(9)) {
    stored.message.usage = from_json<Usage>(parse_stored_json(row.view(9)));
  }
  return stored;
}

}  // namespace engine::journal
