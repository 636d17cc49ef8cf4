#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace engine {

bool is_valid_utf8(std::string_view bytes);
/// Replaces each byte that is not part of a UTF-8 character with U+FFFD.
std::string to_valid_utf8(std::string_view bytes);
std::string_view without_bom(std::string_view text);

/// The start or end of `text`, at most `bytes` long, cut between code points.
std::string_view head_of(std::string_view text, std::size_t bytes);
std::string_view tail_of(std::string_view text, std::size_t bytes);
/// The first `count` code points of UTF-8 text.
std::string_view first_characters(std::string_view text, std::size_t count);

/// Without ASCII white space at either end.
std::string_view trim(std::string_view text);
std::string ascii_lower(std::string_view text);
bool equals_ignoring_case(std::string_view left, std::string_view right);
/// Every piece between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Whole-string matching in which `*` stands for any text.
bool matches_pattern(std::string_view pattern, std::string_view text);

/// The number that all of `text` spells, if it does.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<double> parse_number(std::string_view text);

}  // namespace engine
