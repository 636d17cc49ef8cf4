#pragma once

#include <memory>

#include "app/settings/settings_reader.hpp"
#include "observability/telemetry_settings.hpp"

namespace engine::app {

/// Reads the OTEL_* variables. Null if traces are off. `warnings` names those that are not honoured.
std::shared_ptr<const observability::TraceSettings> read_trace_settings(SettingsReader& reader,
                                                                        std::vector<std::string>& warnings);

}  // namespace engine::app
