#pragma once

#include "agent/turn.hpp"

namespace engine::outcomes {

/// Has a sub-agent judge the turn's work by the rubric of its outcome. It sees the request and the answer,
/// and can read the workspace.
Async<Result<Verdict>> grade(agent::Turn& turn, const event::TurnCompleted& answer);

}  // namespace engine::outcomes
