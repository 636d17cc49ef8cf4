#pragma once

// An AG-UI client stops a run by closing its connection, which looks just like a connection that was lost. So
// such a turn is not cancelled, but starts nothing that has effects until it is clear which of the two
// happened.

#include "agent/turn.hpp"

namespace engine::agent {

/// Whether the turn needs a client, and has none.
bool is_missing_client(const Turn& root);

/// Returns once the turn has a client, or on `stop`. It cancels a turn to which nobody returns in time.
Async<> wait_for_client(Turn& turn, std::stop_token stop);

}  // namespace engine::agent
