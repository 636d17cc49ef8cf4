#pragma once

#include <map>
#include <memory>

#include "permissions/shell/word.hpp"

namespace engine::permissions::shell {

/// The values that a variable may have: several in a loop or after a branch. Each is an array, usually of
/// one.
using Choices = std::vector<Words>;

/// The variables that the command has set. `@` holds the positional parameters. Values are shared, so that a
/// subshell's copy is cheap.
using Variables = std::map<std::string, std::shared_ptr<const Choices>, std::less<>>;

/// The name that `text` starts with when it follows a dollar sign: an identifier, a digit or a special sign.
std::string_view parameter_name(std::string_view text);

/// The name before the `=` of an assignment, or nothing.
std::string_view assigned_name(std::string_view text);

}  // namespace engine::permissions::shell
