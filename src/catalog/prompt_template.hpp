#pragma once

// `{{name}}` is a parameter that must be given. `{name}` is one that may be, and otherwise stays as written.
// After `$` or a backslash, neither counts. Nor do they in the code of a SKILL.md that does not declare them.

#include <map>
#include <string>

#include "catalog/skill.hpp"

namespace engine::catalog {

/// Each parameter, and whether it is required.
std::map<std::string, bool> parameters_of(const Skill& skill);

/// Fills the parameters in one pass, so a value is never read as a template. A value that is not a string is
/// written as JSON. Members of `values` that the prompt has no place for follow it. Fails past 32 MiB.
Result<std::string> fill_template(const Skill& skill, const json::object& values);

}  // namespace engine::catalog
