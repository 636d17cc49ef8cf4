#include "learning/backlog.hpp"

namespace engine::learning {

void Backlog::mark_unread(std::int64_t task, Time now) {
  database_.execute(
      "INSERT INTO learning_tasks (task, waiting_since) VALUES (?1, ?2) ON CONFLICT (task) "
      "DO UPDATE SET waiting_since = coalesce(waiting_since, ?2), news = news + 1",
      {task, now});
}

void Backlog::add_feedback(std::int64_t task, const Feedback& feedback) {
  database_.execute(
      "INSERT INTO learning_feedback VALUES (?, ?, ?, ?, ?, ?)",
      {feedback.id, task, feedback.message_id, feedback.signal, feedback.comment, feedback.given_at});
}

std::optional<Time> Backlog::waiting_since() const {
  const auto time = database_.query_integer(
      "SELECT min(waiting_since) FROM learning_tasks WHERE waiting_since IS NOT NULL");
  return time ? std::optional(from_microseconds(*time)) : std::nullopt;
}

std::vector<std::int64_t> Backlog::waiting_tasks() const {
  std::vector<std::int64_t> tasks;
  for (brain::Rows rows = database_.query(
           "SELECT task FROM learning_tasks WHERE waiting_since IS NOT NULL ORDER BY waiting_since");
       rows.next();) {
    tasks.push_back(rows.integer(0));
  }
  return tasks;
}

std::optional<ReadingProgress> Backlog::progress(std::int64_t task) const {
  // A task that is being deleted has a root.
  brain::Rows row = database_.query(
      "SELECT learned_to, news, failures FROM learning_tasks JOIN tasks ON key = task WHERE task = ? AND "
      "root IS NULL",
      {task});
  if (!row.next()) {
    return std::nullopt;
  }
  return ReadingProgress{row.integer(0), row.integer(1), static_cast<int>(row.integer(2))};
}

std::vector<Feedback> Backlog::feedback(std::int64_t task) const {
  std::vector<Feedback> found;
  for (brain::Rows rows =
           database_.query("SELECT id, message_id, signal, comment, given_at FROM learning_feedback "
                           "WHERE task = ? ORDER BY rowid LIMIT 20",
                           {task});
       rows.next();) {
    found.push_back({rows.text(0), rows.text(1), rows.text(2), rows.text(3), rows.time(4)});
  }
  return found;
}

std::vector<std::string> Backlog::restored_messages(std::int64_t task, std::size_t limit) const {
  std::vector<std::string> ids;
  for (brain::Rows rows = database_.query(R"(
      SELECT message_id FROM learning_passed_over
      WHERE task = ? AND message_id NOT IN (SELECT message_id FROM memory_tombstones) ORDER BY message LIMIT ?)",
                                          {task, limit});
       rows.next();) {
    ids.push_back(rows.text(0));
  }
  return ids;
}

void Backlog::advance(std::int64_t task, const std::vector<ReachedMessage>& reached,
                      const std::vector<Feedback>& used) {
  const std::int64_t last = reached.empty() ? 0 : reached.back().key;
  database_.execute("UPDATE learning_tasks SET learned_to = max(learned_to, ?), failures = 0 WHERE task = ?",
                    {last, task});
  for (const ReachedMessage& message : reached) {
    if (message.is_skipped) {
      database_.execute("INSERT OR IGNORE INTO learning_passed_over VALUES (?, ?, ?)",
                        {task, message.key, message.id});
    } else {
      database_.execute("DELETE FROM learning_passed_over WHERE task = ? AND message = ?",
                        {task, message.key});
    }
  }
  for (const Feedback& feedback : used) {
    database_.execute("DELETE FROM learning_feedback WHERE id = ?", {feedback.id});
  }
}

void Backlog::finish(std::int64_t task, const ReadingProgress& seen) {
  database_.execute("UPDATE learning_tasks SET waiting_since = NULL WHERE task = ? AND news = ?",
                    {task, seen.changes});
}

void Backlog::postpone(std::int64_t task, Time now, bool counts) {
  database_.execute("UPDATE learning_tasks SET waiting_since = ?, failures = failures + ? WHERE task = ?",
                    {now, counts, task});
}

}  // namespace engine::learning
