#pragma once

#include <string>
#include <string_view>

#include "net/url.hpp"

namespace engine::builtins {

/// What a reader sees of a page, as Markdown: title, headings, lists, tables, code and absolute links,
/// without scripts, hidden elements and invisible characters. `html` is UTF-8.
///
/// The parser takes quadratic time on some pages and aborts on others, so the Engine calls this only through
/// PageReader.
std::string html_to_text(std::string_view html, const net::Url& address);

}  // namespace engine::builtins
