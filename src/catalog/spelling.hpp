#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "base/fields.hpp"

namespace engine::catalog {

/// A name without its letter case and separators, so that `allowed-tools` and `allowedTools` compare equal.
std::string folded(std::string_view name);

/// `name` with a hyphen in place of each run of characters other than ASCII letters, digits, `_` and `-`.
/// Such a run at either end is dropped.
std::string hyphenated(std::string_view name);

/// Unknown members are ignored, so `requiresPermission` would silently ask nobody. This rejects a member that
/// differs from one of `known` only in letter case, in separators or in one character.
void reject_misspellings(Fields& fields, const json::value& object,
                         std::initializer_list<std::string_view> known);

}  // namespace engine::catalog
