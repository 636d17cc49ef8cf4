#pragma once

#include <vector>

#include "brain/database.hpp"
#include "observability/traces/trace_span.hpp"

namespace engine::observability {

/// The `unsent_spans` table, in which a span waits from its start until a collector has it.
class SpanTable {
 public:
  explicit SpanTable(brain::Database& database) : database_(database) {}

  /// A span that is there already keeps its start. `resumes` says that its work goes on after a restart.
  void begin(const TraceSpan& span, std::optional<std::int64_t> task, bool resumes);
  /// Returns the span's start, which is the stored one if it had begun.
  Time end(const TraceSpan& span, std::optional<std::int64_t> task);
  /// Ends as interrupted what is left open of the task's part in a trace.
  void end_rest(std::optional<std::int64_t> task, std::string_view trace_id, Time now);
  /// Ends as interrupted what the last process began and nothing will resume. Their length is not known.
  void end_unresumable();

  /// Spans that have ended are numbered in the order of their ends. Empty if there is none.
  std::optional<std::int64_t> last_position();
  /// The first few of those up to the position `last`.
  std::vector<TraceSpan> ended(std::int64_t last, std::int64_t limit);
  void remove(std::string_view span_id);
  /// Drops the ended spans that `capacity` newer ones follow, and returns their ids.
  std::vector<std::string> drop_beyond(std::int64_t capacity);

 private:
  brain::Database& database_;
};

}  // namespace engine::observability
