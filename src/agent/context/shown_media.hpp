#pragma once

// Keeps the media of a turn's requests within what its provider takes.

#include "agent/turn.hpp"

namespace engine::agent {

struct ShownMedium {
  MediaBlock block;
  std::int64_t position;
  /// No reply of the model has come after it.
  bool is_unanswered = false;
  bool is_from_user = false;
};

/// Oldest first.
std::vector<ShownMedium> shown_media(const journal::History& history);

/// Omits the oldest media if there is too much.
void limit_media(Turn& turn);

/// What the user attached to the turn's request, as far as the model is still shown it.
std::vector<MediaBlock> attachments_of_request(Turn& turn);

/// Returns whether any was omitted. The newest message that has media keeps it.
bool omit_older_half_of_media(Turn& turn);

/// After the provider refused a request in a way that its media may have caused: leaves out, from now on, the
/// pieces that are at fault. Returns whether to ask again.
Async<bool> recover_from_media(Turn& turn, Error refusal);

}  // namespace engine::agent
