#pragma once

#include <memory>

#include "base/clock.hpp"

namespace engine::observability {

struct TraceSettings;

struct TelemetrySettings {
  Duration retention = std::chrono::days(30);
  /// A tool call that runs this long is also reported as `slow_tool`.
  Duration slow_tool = std::chrono::seconds(10);
  /// Null if traces are off.
  std::shared_ptr<const TraceSettings> traces;
};

}  // namespace engine::observability
