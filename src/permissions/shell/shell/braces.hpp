#pragma once

#include "permissions/shell/review.hpp"

namespace engine::permissions::shell {

/// The words that brace expansion makes of `word`, whose quotations are placeholders. A long range of numbers
/// becomes one unknown number.
std::vector<std::string> expand_braces(std::string_view word, Review& review);

}  // namespace engine::permissions::shell
