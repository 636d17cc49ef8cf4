#pragma once

#include <string>
#include <string_view>

namespace engine::permissions::shell {

/// `text` with the backslash escapes of `$'...'` and `printf` decoded.
std::string decode_escapes(std::string_view text);

/// `text` without each backslash that precedes one of `escapable`.
std::string unescape(std::string_view text, std::string_view escapable);

/// The offset of the first `quote` at or after `from` that no backslash escapes, or `npos`.
std::size_t find_unescaped(std::string_view text, char quote, std::size_t from);

}  // namespace engine::permissions::shell
