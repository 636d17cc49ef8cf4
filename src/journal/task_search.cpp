#include "journal/task_search.hpp"

#include <algorithm>

#include <re2/re2.h>

#include "base/text.hpp"
#include "journal/message_store.hpp"
#include "security/unicode.hpp"

namespace engine::journal {
namespace {

constexpr std::size_t title_characters = 80;
/// A secret that begins within the title must be seen whole to be masked.
constexpr std::size_t masked_title_bytes = 16384;

std::string on_one_line(std::string text) {
  static const RE2 white_space(R"([\s\pZ]+)");
  RE2::GlobalReplace(&text, white_space, " ");
  return std::string(trim(text));
}

/// The user's first message with any text. A greeting, or an attachment alone, may come before it.
std::optional<std::int64_t> first_request_of(brain::Database& database, const Task& task) {
  static const std::string is_request =
      "role = 'user' AND EXISTS (SELECT 1 FROM json_each(content) WHERE value ->> 'type' = 'text')";
  // In most tasks it is the only message without a parent, so the path need not be walked.
  const auto firsts = database.query_integers(
      "SELECT key FROM messages WHERE task = ? AND parent IS NULL LIMIT 2", {task.key});
  if (task.leaf && firsts.size() == 1 &&
      database.query("SELECT 1 FROM messages WHERE key = ? AND " + is_request, {firsts.front()}).next()) {
    return firsts.front();
  }
  static const std::string on_path = R"(
      WITH RECURSIVE path (key) AS (SELECT ? UNION ALL SELECT parent FROM path JOIN messages USING (key))
      SELECT key FROM messages WHERE key IN path AND )" +
                                     is_request + " ORDER BY key LIMIT 1";
  return database.query_integer(on_path, {task.leaf});
}

std::string title_from_first_message(brain::Database& database, const Task& task,
                                     const security::Redactor& redactor) {
  std::string text;
  MessageStore(database).walk_back(first_request_of(database, task), [&](const StoredMessage& first) {
    text = text_of(first.message);
    return false;
  });
  std::string line = on_one_line(redactor.redact(head_of(trim(text), masked_title_bytes)));
  std::string_view title = first_characters(line, title_characters);
  if (title.size() == line.size()) {
    return line;
  }
  title = first_characters(title, title_characters - 1);
  if (const std::size_t space = title.rfind(' ');
      space != std::string_view::npos && space > title.size() / 2) {
    title = title.substr(0, space);
  }
  return std::string(title) + "…";
}

std::vector<std::string> words_of(std::string_view text) {
  const std::string line = on_one_line(security::normalise_for_search(text));
  std::vector<std::string> words;
  for (const std::string_view word : split(line, ' ')) {
    if (!word.empty()) {
      words.emplace_back(word);
    }
  }
  return words;
}

void remove_found(std::vector<std::string>& words, std::string_view text) {
  const std::string searched = security::normalise_for_search(text);
  std::erase_if(words, [&](const std::string& word) { return searched.contains(word); });
}

bool has_words(brain::Database& database, const Task& task, std::string_view title,
               std::vector<std::string> words) {
  remove_found(words, title);
  brain::Rows texts = database.query(R"(
      WITH RECURSIVE path (key) AS (SELECT ? UNION ALL SELECT parent FROM path JOIN messages USING (key))
      SELECT block.value ->> 'text' FROM path CROSS JOIN messages USING (key) CROSS JOIN json_each(content) AS block
      WHERE role != 'tool' AND block.value ->> 'type' = 'text')",
                                     {task.leaf});
  while (!words.empty() && texts.next()) {
    remove_found(words, texts.view(0));
  }
  return words.empty();
}

Labels as_shown(const Labels& stored, brain::Database& database, const Task& task,
                const security::Redactor& redactor) {
  Labels shown{.title = stored.title.empty() ? title_from_first_message(database, task, redactor)
                                             : redactor.redact(stored.title)};
  // A program acts on the metadata, so only the Engine's credentials are masked there.
  for (const auto& [key, value] : stored.metadata) {
    shown.metadata[redactor.secrets().mask(key)] = redactor.secrets().mask(value);
  }
  return shown;
}

}  // namespace

Labels shown_labels(brain::Database& database, const Task& task, const security::Redactor& redactor) {
  return as_shown(labels_of(database, task.key), database, task, redactor);
}

std::vector<LabelledTask> find_tasks(brain::Database& database, const TaskFilter& filter, std::size_t limit,
                                     const security::Redactor& redactor, const std::stop_token& stop) {
  const std::vector<std::string> words = words_of(filter.text);
  std::vector<LabelledTask> found;
  brain::Rows rows = database.query(
      "SELECT key, id FROM tasks WHERE settled_event_id < ? AND +root IS NULL ORDER BY settled_event_id DESC",
      {filter.before});
  while (found.size() < limit && !stop.stop_requested() && rows.next()) {
    if (filter.accepts && !filter.accepts(rows.text(1))) {
      continue;
    }
    const Labels labels = labels_of(database, rows.integer(0));
    if (!std::ranges::includes(labels.metadata, filter.metadata)) {
      continue;
    }
    Task task = TaskStore(database).get(rows.integer(0));
    if (has_words(database, task, labels.title, words)) {
      Labels shown = as_shown(labels, database, task, redactor);
      found.push_back({std::move(task), std::move(shown)});
    }
  }
  return found;
}

}  // namespace engine::journal
