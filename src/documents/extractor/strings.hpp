#pragma once

// base/text.hpp cannot serve here, since its library may be built with sanitizers.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace engine::documents::extractor {

inline constexpr std::size_t npos = std::string_view::npos;

std::string_view trimmed(std::string_view text);
/// A separator at the very end starts no further piece.
std::vector<std::string_view> pieces_of(std::string_view text, char separator);
std::string replaced(std::string_view text, std::string_view from, std::string_view to);
/// Adds `piece` unless it is empty, after `separator` unless `text` is empty.
void append(std::string& text, std::string_view separator, std::string_view piece);
std::optional<std::int64_t> integer_in(std::string_view text);
/// Such as "1 page" or "2 pages".
std::string counted(std::size_t count, std::string_view noun);

/// NFKC, case folded and with single spaces, so that text which reads the same compares equal.
std::string folded(std::string_view text);
std::string utf8_of(std::int32_t code_point);

/// Converts to UTF-8 from the encoding of the byte order mark, or else from `charset`, or else from UTF-8.
std::string decode(std::string_view bytes, std::string charset);

}  // namespace engine::documents::extractor
