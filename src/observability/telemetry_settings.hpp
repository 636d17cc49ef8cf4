#pragma once

#include "base/clock.hpp"

namespace engine::observability {

struct TelemetrySettings {
  Duration retention = std::chrono::days(30);
  /// A tool call that runs this long is also reported as `slow_tool`.
  Duration slow_tool = std::chrono::seconds(10);
};

}  // namespace engine::observability
