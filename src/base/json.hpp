#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <boost/json.hpp>

#include "base/error.hpp"

namespace engine {

namespace json = boost::json;

inline constexpr std::size_t max_json_depth = 128;

/// Parses one JSON text. A leading BOM is skipped and a lone surrogate escape becomes U+FFFD. Bad syntax,
/// invalid UTF-8 and nesting past `max_depth` are `invalid_request`, with the line and column.
Result<json::value> parse_json(std::string_view text, std::size_t max_depth = max_json_depth);

/// Replaces the escapes of lone surrogates in JSON text with that of U+FFFD. Returns how many bytes are
/// final. Unless `is_whole`, that excludes an escape near the end, whose other half may still arrive.
std::size_t repair_lone_surrogates(std::string& text, bool is_whole);

/// Parses JSON that the Engine wrote itself, which may wrap outside JSON of the full depth. Throws if
/// damaged.
json::value parse_stored_json(std::string_view text);

/// Compact JSON on one line. Unlike json::serialize it writes 0.5 and not 5E-1, and always valid UTF-8.
std::string dump(const json::value& value);
std::string dump(const json::object& object);
std::string dump(const json::array& array);

/// The same, appended to `out`.
void dump_to(std::string& out, const json::value& value);
void dump_string_to(std::string& out, std::string_view text);

template <class T>
json::value or_null(const std::optional<T>& maybe) {
  return maybe ? json::value(*maybe) : json::value();
}

/// A member of a described struct that is left out of its JSON when it is empty. An empty optional is null.
template <class T>
struct IfPresent : std::optional<T> {
  using std::optional<T>::optional;
};

// Lenient access, for other programs' JSON: a member that is missing or of another type reads as empty.
// To refuse bad input with a message, use Fields.
std::string_view string_at(const json::object& object, std::string_view key);
std::optional<std::int64_t> integer_at(const json::object& object, std::string_view key);
std::optional<double> number_at(const json::object& object, std::string_view key);
bool flag_at(const json::object& object, std::string_view key);
const json::object& object_at(const json::object& object, std::string_view key);
const json::array& array_at(const json::object& object, std::string_view key);
const json::object& object_or_empty(const json::value& value);

}  // namespace engine
