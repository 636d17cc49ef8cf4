#include "journal/past_steps.hpp"

namespace engine::journal {
namespace {

/// An erasure also runs on the copies that earlier releases left.
bool has_table(brain::Database& database) {
  return database.query_integer("SELECT 1 FROM sqlite_schema WHERE name = 'past_steps'").has_value();
}

}  // namespace

void PastSteps::add(std::int64_t task, const PastStep& step) {
  database_.execute("INSERT INTO past_steps (task, turn_id, subject, kind, body) VALUES (?, ?, ?, ?, ?)",
                    {task, step.turn_id, step.subject, name_of(step.kind), dump(step.body)});
}

std::vector<std::int64_t> PastSteps::messages_of_sub_agents(std::int64_t task) {
  return database_.query_integers(
      "SELECT messages.key FROM tasks CROSS JOIN messages ON task = tasks.key WHERE root = ? ORDER BY 1",
      {task});
}

void PastSteps::take_message(std::int64_t message) {
  // A recording has no use for thinking, attachments, recalled memory or the application's context.
  database_.execute(R"(
      INSERT INTO past_steps (task, turn_id, subject, kind, body)
      SELECT root, turns.id, tasks.id, 'message',
        json_object('id', messages.id, 'role', role, 'content', json((
          SELECT json_group_array(json_remove(block.value, '$.opaque', '$.media', '$.diff'))
          FROM json_each(content) AS block
          WHERE block.value ->> 'type' IN ('text', 'call', 'result') OR block.value ->> 'source' IN ('hook', 'nudge'))))
      FROM messages CROSS JOIN tasks ON tasks.key = messages.task CROSS JOIN turns ON turns.key = turn
      WHERE messages.key = ?)",
                    {message});
  database_.execute("DELETE FROM messages WHERE key = ?", {message});
}

std::vector<PastStep> PastSteps::of_task(std::int64_t task) {
  std::vector<PastStep> steps;
  if (!has_table(database_)) {
    return steps;
  }
  for (brain::Rows rows = database_.query(
           "SELECT turn_id, subject, kind, coalesce(body, '{}') FROM past_steps WHERE task = ? ORDER BY key",
           {task});
       rows.next();) {
    steps.push_back({rows.text(0), rows.text(1), enum_named<StepKind>(rows.view(2)).value(),
                     parse_stored_json(rows.view(3)).as_object()});
  }
  return steps;
}

std::vector<std::int64_t> PastSteps::keys_with_text(std::int64_t task) {
  if (!has_table(database_)) {
    return {};
  }
  return database_.query_integers(
      "SELECT key FROM past_steps WHERE task = ? AND kind NOT IN ('reply_end', 'turn_end') AND body IS NOT "
      "NULL",
      {task});
}

void PastSteps::erase_text(std::int64_t key) {
  database_.execute(R"(
      UPDATE past_steps SET body = iif(kind = 'approval', json_remove(body, '$.feedback', '$.input'), NULL)
      WHERE key = ?)",
                    {key});
}

}  // namespace engine::journal
