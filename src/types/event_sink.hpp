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
};

}  // namespace engine
