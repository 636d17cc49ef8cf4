#include "journal/message_store.hpp"

#include <algorithm>
#include <limits>

#include "journal/media_store.hpp"
#include "journal/stored_json.hpp"

namespace engine::journal {
namespace {

/// Reading this much takes about a millisecond.
constexpr std::size_t max_short_history_bytes = 128 * 1024;
/// What reading a row costs beside its content, as a number of bytes.
constexpr std::size_t row_overhead_bytes = 256;
constexpr std::size_t unlimited_bytes = std::numeric_limits<std::size_t>::max();

/// One row of the messages table, which is parsed only as far as it is asked for.
class MessageRow {
 public:
  MessageRow(brain::Database& database, std::int64_t key)
      : row_(database.query(
            "SELECT parent, position, context_tokens, context_view, id, role, content, origin, "
            "created_at, usage FROM messages WHERE key = ?",
            {key})) {
    if (!row_.next()) {
      throw brain::StorageError("a message of the conversation is missing");
    }
  }

  [[nodiscard]] std::optional<std::int64_t> parent() const { return row_.optional_integer(0); }
  [[nodiscard]] std::int64_t position() const { return row_.integer(1); }
  [[nodiscard]] std::int64_t context_tokens() const { return row_.integer(2); }
  [[nodiscard]] std::string_view content() const { return row_.view(6); }

  [[nodiscard]] std::optional<ContextView> view() const {
    return row_.is_null(3) ? std::nullopt
                           : std::optional(from_json<ContextView>(parse_stored_json(row_.view(3))));
  }

  [[nodiscard]] Message message() const {
    Message read{.id = row_.text(4),
                 .role = enum_named<Role>(row_.view(5)).value(),
                 .content = from_json<std::vector<Block>>(parse_stored_json(content())),
                 .origin = row_.text(7),
                 .created_at = row_.time(8)};
    if (!row_.is_null(9)) {
      read.usage = from_json<Usage>(parse_stored_json(row_.view(9)));
    }
    return read;
  }

 private:
  brain::Rows row_;
};

/// While the result lives, all queries see one state of the brain, and need not each take its lock.
brain::Rows pin_snapshot(brain::Database& database, std::optional<std::int64_t> message) {
  brain::Rows pin = database.query("SELECT 1 FROM messages WHERE key = ?", {message});
  pin.next();
  return pin;
}

}  // namespace

std::int64_t MessageStore::append(std::int64_t task, std::int64_t turn, std::optional<std::int64_t> parent,
                                  Message& message, std::int64_t context_tokens,
                                  std::string_view encoded_content) {
  for (MediaBlock* media : media_in(message)) {
    add_media(database_, task, *media);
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
  const brain::Rows snapshot = pin_snapshot(database_, leaf);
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
  if (!media.base64 && !media.digest.empty()) {
    media.base64 = read_media(database_, media.digest);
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

History MessageStore::history(std::int64_t leaf, const History& known) {
  return read_history(leaf, known, unlimited_bytes).value();
}

std::optional<History> MessageStore::short_history(std::int64_t leaf) {
  return read_history(leaf, History(), max_short_history_bytes);
}

std::optional<History> MessageStore::read_history(std::int64_t leaf, const History& known,
                                                  std::size_t max_bytes) {
  const brain::Rows snapshot = pin_snapshot(database_, leaf);
  std::optional<ContextView> view;
  std::vector<HistoryEntry> entries;
  std::vector<MediaBlock*> to_load;
  std::size_t bytes = 0;
  for (std::optional<std::int64_t> key = leaf; key;) {
    const MessageRow row(database_, *key);
    const std::int64_t position = row.position();
    const std::string_view content = row.content();
    bytes += row_overhead_bytes + content.size();
    if (bytes > max_bytes) {
      return std::nullopt;
    }
    if (!view) {
      view = row.view();
    }
    key = view && position <= view->first_kept ? std::nullopt : row.parent();

    const std::size_t hash = std::hash<std::string_view>()(content);
    if (position >= known.view.first_kept && position < known.end() &&
        known.at(position).stored_hash == hash) {
      entries.push_back(known.at(position));
      continue;
    }
    const auto message = std::make_shared<Message>(row.message());
    if (!view || view->shows_media_of(message->role, position)) {
      std::ranges::copy(media_in(*message), std::back_inserter(to_load));
    }
    entries.push_back({message, row.context_tokens(), hash});
  }
  std::ranges::reverse(entries);
  History history{std::move(view).value_or(ContextView()), std::move(entries)};
  for (MediaBlock& media : history.view.attachments) {
    to_load.push_back(&media);
  }
  if (!to_load.empty() && max_bytes != unlimited_bytes) {
    return std::nullopt;
  }
  for (MediaBlock* media : to_load) {
    load_for_model(*media);
  }
  return history;
}

std::optional<std::int64_t> MessageStore::key_of(std::int64_t task, std::string_view id) {
  return database_.query_integer("SELECT key FROM messages WHERE +task = ? AND id = ?", {task, id});
}

std::optional<StoredMessage> MessageStore::find(std::int64_t task, std::string_view id) {
  const auto key = key_of(task, id);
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
  const MessageRow row(database_, key);
  return {.key = key,
          .parent = row.parent(),
          .position = row.position(),
          .context_tokens = row.context_tokens(),
          .view = row.view(),
          .message = row.message()};
}

}  // namespace engine::journal
