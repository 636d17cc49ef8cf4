#pragma once

// Keeps the media of a turn's requests within what its provider takes.

#include "agent/turn.hpp"

namespace engine {

/// Before each model call: scales down new images that are too large, and lets the oldest media give way if
/// there is too much.
Async<> prepare_media(Turn& turn);

/// What the user attached to the turn's request, as far as the model is still shown it.
std::vector<MediaBlock> attachments_of_request(Turn& turn);

/// The older half of the media gives way. Returns whether there was any but the newest.
bool shed_old_media(Turn& turn);

/// After the provider refused a request in a way that its media may have caused: leaves out, from now on, the
/// pieces that are at fault. Returns whether to ask again.
Async<bool> recover_from_media(Turn& turn, Error refusal);

}  // namespace engine
