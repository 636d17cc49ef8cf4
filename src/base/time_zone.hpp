#pragma once

#include <string>

#include "base/clock.hpp"

namespace engine {

/// Whether the system's tz database has a zone of this IANA name, such as "Asia/Tokyo".
bool is_time_zone(const std::string& name);

/// As in "Tuesday 2026-12-29 15:04 +0900 (Asia/Tokyo)". An empty `zone` means the process's own.
std::string local_time_of(Time time, const std::string& zone);

}  // namespace engine
