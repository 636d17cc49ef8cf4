#pragma once

#include "agent/context/cache_monitor.hpp"
#include "agent/extension.hpp"
#include "agent/turn.hpp"

namespace engine::agent {

/// Asks the model for its next reply and commits it. A turn that is stopped meanwhile is not an error.
Async<Result<>> ask_model(Turn& turn, const Extensions& extensions, CacheMonitor& cache_monitor);

}  // namespace engine::agent
