#pragma once

#include <memory>

#include "app/settings/memory_settings.hpp"
#include "memory/search/signals.hpp"

namespace engine::app {

/// Those of MEMORY_RANKING_FILE, or null if it is unset. Throws BootFailure if the file does not hold
/// weights.
std::shared_ptr<const memory::RankingWeights> ranking_weights(const MemorySettings& settings);

}  // namespace engine::app
