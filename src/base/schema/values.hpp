#pragma once

#include <string>
#include <string_view>

#include "base/json.hpp"

namespace engine::schema {

/// A long double holds every 64-bit integer exactly.
long double number_of(const json::value& number);
/// As in JSON Schema, 1.0 counts as an integer.
bool is_integer(const json::value& value);
/// Allows for the rounding of decimal fractions.
bool is_multiple(const json::value& number, const json::value& divisor);

bool is_type_name(std::string_view name);
bool has_type(const json::value& value, std::string_view type);
/// Such as "an integer".
std::string with_article(std::string_view type);

/// Equal for two values exactly when JSON Schema calls them equal.
std::string canonical_form(const json::value& value);

/// A short text for a message: the value itself, or only its type if it is an array or an object.
std::string describe(const json::value& value);
std::string shortened(std::string_view text, std::size_t bytes = 80);

}  // namespace engine::schema
