#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace engine::app {

using Variables = std::map<std::string, std::string>;

/// Reads `NAME=value` lines, with blank lines, comments, `export` and quotes. Names become upper case, and
/// nothing is expanded. An error gives the line's number and never its text, which may be a secret.
Result<Variables> parse_dot_env(std::string_view text);

}  // namespace engine::app
