#include "observability/traces/span_table.hpp"

#include "base/described_json.hpp"

namespace engine::observability {

BOOST_DESCRIBE_STRUCT(TraceSpan, (), (trace_state, parent_id, name, is_client, attributes))

namespace {

/// Boost.JSON's own form keeps 1.0 apart from 1, as an attribute's type must be.
std::string body_of(const TraceSpan& span) {
  return json::serialize(as_json(span));
}

}  // namespace

void SpanTable::begin(const TraceSpan& span, std::optional<std::int64_t> task, bool resumes) {
  // The body stands unless the work ends properly.
  TraceSpan interrupted = span;
  interrupted.attributes["error.type"] = "interrupted";
  database_.execute(
      "INSERT INTO unsent_spans (id, trace_id, task, resumes, started_at, body) VALUES (?, ?, ?, ?, ?, ?) "
      "ON CONFLICT (id) DO UPDATE SET position = NULL",
      {span.id, span.trace_id, task, resumes, span.start, body_of(interrupted)});
}

Time SpanTable::end(const TraceSpan& span, std::optional<std::int64_t> task) {
  database_.execute(R"(
      INSERT INTO unsent_spans (id, trace_id, task, resumes, started_at, ended_at, body, position)
      VALUES (?, ?, ?, FALSE, ?, ?, ?, (SELECT coalesce(max(position), 0) + 1 FROM unsent_spans))
      ON CONFLICT (id) DO UPDATE
      SET ended_at = max(excluded.ended_at, started_at), body = excluded.body, position = excluded.position)",
                    {span.id, span.trace_id, task, span.start, span.end, body_of(span)});
  return from_microseconds(
      database_.query_integer("SELECT started_at FROM unsent_spans WHERE id = ?", {span.id}).value());
}

void SpanTable::end_rest(std::optional<std::int64_t> task, std::string_view trace_id, Time now) {
  database_.execute(R"(
      UPDATE unsent_spans INDEXED BY unsent_spans_by_task
      SET ended_at = max(?3, started_at), position = (SELECT max(position) FROM unsent_spans)
      WHERE task = ?1 AND position IS NULL AND trace_id = ?2)",
                    {task, trace_id, now});
}

void SpanTable::end_unresumable() {
  database_.execute(R"(
      UPDATE unsent_spans
      SET ended_at = started_at, position = (SELECT coalesce(max(position), 0) + 1 FROM unsent_spans)
      WHERE position IS NULL AND (NOT resumes OR task IS NULL))");
}

std::vector<TraceSpan> SpanTable::ended(std::int64_t last, std::int64_t limit) {
  std::vector<TraceSpan> spans;
  for (brain::Rows rows = database_.query(R"(
      SELECT body, unsent_spans.id, trace_id, started_at, ended_at, tasks.id
      FROM unsent_spans LEFT JOIN tasks ON tasks.key = task
      WHERE position <= ? ORDER BY position LIMIT ?)",
                                          {last, limit});
       rows.next();) {
    TraceSpan& span = spans.emplace_back(from_json<TraceSpan>(parse_stored_json(rows.view(0))));
    span.id = rows.text(1);
    span.trace_id = rows.text(2);
    span.start = rows.time(3);
    span.end = rows.time(4);
    if (!rows.is_null(5)) {
      span.attributes["gen_ai.conversation.id"] = rows.view(5);
    }
  }
  return spans;
}

std::optional<std::int64_t> SpanTable::last_position() {
  return database_.query_integer("SELECT max(position) FROM unsent_spans");
}

void SpanTable::remove(std::string_view span_id) {
  database_.execute("DELETE FROM unsent_spans WHERE id = ? AND position IS NOT NULL", {span_id});
}

std::vector<std::string> SpanTable::drop_beyond(std::int64_t capacity) {
  std::vector<std::string> ids;
  for (brain::Rows rows = database_.query("DELETE FROM unsent_spans WHERE position <= (SELECT max(position) "
                                          "FROM unsent_spans) - ? RETURNING id",
                                          {capacity});
       rows.next();) {
    ids.push_back(rows.text(0));
  }
  return ids;
}

}  // namespace engine::observability
