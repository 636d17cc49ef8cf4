#include "recall/working_notes.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "agent/context/shown_history.hpp"
#include "agent/context/token_estimate.hpp"
#include "journal/branches.hpp"
#include "recall/memory_lines.hpp"

namespace engine::recall {
namespace {

constexpr auto note_lifetime = std::chrono::weeks(1);

/// The longest that a value may be if all are to fit in `bytes`. Short ones leave their share to the others.
std::size_t fair_share(const std::vector<memory::Note>& notes, std::size_t bytes) {
  std::vector<std::size_t> sizes;
  std::ranges::transform(notes, std::back_inserter(sizes),
                         [](const memory::Note& note) { return note.value.size(); });
  std::ranges::sort(sizes, std::greater());
  for (; sizes.size() > 1 && sizes.back() <= bytes / sizes.size(); sizes.pop_back()) {
    bytes -= sizes.back();
  }
  return bytes / sizes.size();
}

bool is_last_shown(const journal::History& history, const std::string& key, std::string_view line) {
  const std::string key_alone = data_line({{"key", key}});
  const std::string start = "\n" + key_alone.substr(0, key_alone.rfind('}')) + ",";
  bool is_shown = false;
  for (const journal::HistoryEntry& entry : history.entries) {
    for (const ContextBlock* block : blocks_of<ContextBlock>(*entry.message)) {
      if (block->source == notes_source && block->text.contains(start)) {
        is_shown = block->text.contains(line);
      }
    }
  }
  return is_shown;
}

}  // namespace

void write_note(memory::WorkingMemory& working, TurnEvents& events, std::string_view task_id,
                memory::Note note, Time now) {
  event::WorkingMemoryUpdated update{note.key, note.value.empty() ? json::value() : json::value(note.value)};
  note.expires_at = now + note_lifetime;
  working.write(task_id, note);
  events.emit(std::move(update));
}

std::set<std::string> messages_with_notes(brain::Database& database, std::int64_t task, std::int64_t leaf,
                                          const std::vector<memory::Note>& notes) {
  const std::vector<std::int64_t> path = journal::keys_up_to(database, task, leaf);
  std::set<std::string> ids{""};
  for (const memory::Note& note : notes) {
    const auto key = journal::MessageStore(database).key_of(task, note.message_id);
    if (key && std::ranges::binary_search(path, *key)) {
      ids.insert(note.message_id);
    }
  }
  return ids;
}

void copy_notes_to_fork(brain::Database& database, const journal::Task& source, const journal::Task& fork) {
  // A long task has thousands of versions, and this is part of one commit, so it is one statement. If the
  // fork ends with the user's message, the notes for that were written later.
  database.execute(R"(
      INSERT OR REPLACE INTO memory_notes
      SELECT NULL, ?1, name, message_id, expires_at, value FROM memory_notes
      WHERE task_id = ?2 AND (message_id = '' OR EXISTS (
        SELECT 1 FROM messages WHERE +task = ?3 AND id = message_id AND messages.key != ?4))
      ORDER BY key)",
                   {fork.id, source.id, fork.key, fork.leaf});
}

Time written_at(const memory::Note& note) {
  return note.expires_at - note_lifetime;
}

std::optional<ContextBlock> notes_not_shown(const std::vector<memory::Note>& notes,
                                            const journal::History& history, std::int64_t tokens) {
  if (notes.empty()) {
    return std::nullopt;
  }
  const std::size_t bytes = fair_share(notes, static_cast<std::size_t>(tokens * agent::bytes_per_token));
  std::string lines;
  for (const memory::Note& note : notes) {
    const std::string line =
        data_line({{"key", note.key}, {"value", agent::with_middle_cut(note.value, bytes, "[...]")}});
    if (!is_last_shown(history, note.key, line)) {
      lines += line;
    }
  }
  if (lines.empty()) {
    return std::nullopt;
  }
  return ContextBlock{
      std::string(notes_source),
      fmt::format("<working_memory>\nYour own notes for this task, as they stand now.\n{}</working_memory>",
                  lines)};
}

}  // namespace engine::recall
