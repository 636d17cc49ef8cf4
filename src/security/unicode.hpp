#pragma once

#include <string>
#include <string_view>

namespace engine::security {

// Each of these passes bytes that are not UTF-8 through, unless it says otherwise.

/// Removes invisible characters: zero-width, tag, bidirectional and other control characters. Tabs and line
/// breaks stay. So does what shapes text: the joiners, variation selectors and tags of emoji, the joiners
/// that scripts such as Persian are spelled with, direction marks in a line of right-to-left text, the word
/// breaks of scripts such as Khmer, and soft hyphens inside words.
std::string strip_invisible(std::string_view text);

/// Shows invisible characters other than joiners and selectors that shape text, carriage returns and bytes
/// that are not UTF-8 as escapes, such as `\u{202E}` and `\x1B`. The result is safe to print on a terminal.
std::string escape_invisible(std::string_view text);

/// The same for only the control characters, which could drive a terminal.
std::string escape_controls(std::string_view text);

/// NFKC, case folded and without invisible characters, so that text which reads the same compares equal.
/// Bytes that are not UTF-8 become U+FFFD.
std::string normalise_for_search(std::string_view text);

}  // namespace engine::security
