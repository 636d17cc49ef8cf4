#pragma once

// How a request for approval or an answer is put to the user, and what the user's line means.

#include <optional>
#include <string>

#include "base/json.hpp"

namespace engine::cli::terminal {

/// What a call is about: its command, path or query, or else all of its input.
std::string subject_of(const json::object& input);

/// False for a request that no person could answer, such as running a client's own tool.
bool is_for_a_person(const json::object& request);
/// Its answer must not be shown.
bool is_secret(const json::object& request);
std::string prompt_for(const json::object& request);

/// The body for `/hitl/respond`. `line` is absent at the end of input. Only "y" or "yes" grants a permission.
json::object response_to(const json::object& request, const std::optional<std::string>& line);

}  // namespace engine::cli::terminal
