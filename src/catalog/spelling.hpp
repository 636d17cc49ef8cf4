#pragma once

#include <initializer_list>
#include <string_view>

#include "base/fields.hpp"

namespace engine::catalog {

/// Unknown members are ignored, so `requiresPermission` would silently ask nobody. This rejects a member that
/// differs from one of `known` only in letter case, in separators or in one character.
void reject_misspellings(Fields& fields, const json::value& object,
                         std::initializer_list<std::string_view> known);

}  // namespace engine::catalog
