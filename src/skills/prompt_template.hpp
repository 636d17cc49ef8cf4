#pragma once

// `{{name}}` is a parameter that must be given. `{name}` is one that may be, and otherwise stays as written.
// After `$` or a backslash, neither counts.

#include <map>
#include <string>
#include <string_view>

#include "base/json.hpp"

namespace engine::skills {

/// Each parameter, and whether it is required.
std::map<std::string, bool> parameters_of(std::string_view prompt);

/// Fills the parameters in one pass, so a value is never read as a template. A value that is not a string is
/// written as JSON. Members of `values` that the prompt has no place for follow it. Fails past 32 MiB.
Result<std::string> fill_template(std::string_view prompt, const json::object& values);

}  // namespace engine::skills
