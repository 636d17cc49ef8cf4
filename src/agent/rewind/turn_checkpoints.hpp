#pragma once

// What a running turn tells the checkpoints. A sub-agent's work counts as that of the turn at the top.

#include "agent/ending.hpp"
#include "agent/turn.hpp"
#include "sandbox/launch.hpp"

namespace engine {

/// Call it before a call runs, and keep the result until the call returns. Null if the call writes no file.
Async<std::unique_ptr<WriteObserver>> record_writes(Turn& turn, Footprint footprint, std::stop_token stop);

/// Stores what the task's programs have written so far. What its jobs write from now on belongs to its newest
/// message.
Async<> store_writes(Turn& turn);

/// Call it before a turn is closed. A completed one gets its `files_changed`.
Async<> finish_writing(Turn& turn, Outcome& outcome);

}  // namespace engine
