#pragma once

#include "types/event_sink.hpp"

namespace engine::observability {

/// Writes each report to the log.
class LoggingSink : public EventSink {
 public:
  void report(Report report) override;
};

}  // namespace engine::observability
