#pragma once

// A model cannot see that a name holds a narrow space or a decomposed accent, and types the usual characters.

#include <string>
#include <vector>

#include "base/files.hpp"

namespace engine::builtins {

/// The names in `folder` that differ from `name` only in how accents are encoded, in the kind of space,
/// apostrophe or dash, or in characters that do not show.
std::vector<std::string> look_alikes_in(const fs::path& folder, const std::string& name);

/// Writes each character that is not ASCII as a JSON escape, such as `\u202f`.
std::string spelled_out(std::string_view name);

}  // namespace engine::builtins
