#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/json.hpp"

namespace engine::security::scan {

/// Takes a string and, if it is a member's value, that member's name.
using Rewrite = std::function<std::string(std::string_view text, std::string_view name)>;

/// Rewrites every string and member name. Members keep their order, and none is lost when names become equal.
void rewrite_strings(json::value& value, const Rewrite& rewrite, std::string_view name = "");

}  // namespace engine::security::scan
