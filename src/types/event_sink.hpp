#pragma once

#include <string>

#include "base/json.hpp"
#include "base/log.hpp"
#include "types/span.hpp"

namespace engine {

/// Something that an operator may want to know of: a migration, a key rotation, a failure.
struct Report {
  /// In snake case, such as "turn_failed".
  std::string kind;
  log::Level level = log::Level::info;
  std::string task_id;
  json::object fields;
};

/// The span's members become the report's fields.
Report to_report(const Span& span);

class EventSink {
 public:
  virtual ~EventSink() = default;

  /// Never throws and never waits. Call it on the event loop.
  virtual void report(Report report) = 0;
  virtual void record(const Span& span) { report(to_report(span)); }

  // The rest serve traces, and do nothing while those are off.

  /// Work has begun that a crash could interrupt. It may be called again for work that resumes.
  virtual void begin_span(const Span& /*span*/) {}
  /// Like `record`, for a span that only traces get. Call it in the commit that ends its work, if there is
  /// one.
  virtual void end_span(const Span& /*span*/) {}
  [[nodiscard]] virtual bool wants_content() const { return false; }
};

}  // namespace engine
