#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"

namespace engine::catalog {

/// The entries of an mcp.json by name, in whichever wrapper its client keeps them, or in none. What cannot be
/// part of a name becomes a hyphen. The entries themselves are not checked.
json::object servers_in(const json::value& document, std::vector<std::string>& warnings);

}  // namespace engine::catalog
