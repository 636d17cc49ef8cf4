#pragma once

#include <string>

#include "agent/context/compaction_plan.hpp"
#include "agent/turn.hpp"

namespace engine::agent {

/// The history's summary so far, updated with the messages that `plan` drops. The light model reads them in
/// as many parts as its window needs; if it fails, the turn's own model does. The calls count as the turn's
/// usage.
Async<Result<std::string>> summarise(Turn& turn, const CompactionPlan& plan);

}  // namespace engine::agent
