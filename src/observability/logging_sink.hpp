#pragma once

#include "types/event_sink.hpp"

namespace engine::observability {

/// Writes each report to the log.
class LoggingSink : public EventSink {
 public:
  void report(Report report) override {
    log::write(report.level, "raven", report.kind,
               {.task_id = report.task_id, .extra = std::move(report.fields)});
  }
};

}  // namespace engine::observability
