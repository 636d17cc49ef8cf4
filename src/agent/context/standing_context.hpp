#pragma once

// What the application says along with a message holds for the whole turn, for sub-agents too.

namespace engine::agent {

struct Turn;

/// Puts the turn's context, or a notice that an earlier one no longer applies, on the newest message, unless
/// the model is still shown that. The same goes for the time, and for the definitions of deferred tools that
/// it needs.
void restate_context(Turn& turn);

}  // namespace engine::agent
