#pragma once

// Some local servers cut a request down to their window and say nothing. Only their count of its tokens shows
// it.

#include <cstdint>
#include <optional>
#include <string_view>

#include "journal/context_view.hpp"

namespace engine::agent {

/// The server's window, if `counted` is too few tokens to be the whole request. `prefix_tokens` is the
/// estimate for the system prompt and the tools, and `origin` names the model.
std::optional<std::int64_t> window_revealed_by(std::int64_t counted, const journal::History& history,
                                               std::int64_t prefix_tokens, std::string_view origin);

}  // namespace engine::agent
