#pragma once

#include <string>

#include "base/json.hpp"

namespace engine::observability {

/// A timeline of each turn, from a task's events as a query gives them, oldest first.
std::string render_trace(const json::array& events);

}  // namespace engine::observability
