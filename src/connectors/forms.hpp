#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "net/url.hpp"

namespace engine::connectors {

/// Like net::Url::parse, but all of `text` must be valid by RFC 3986. Use it for a URL that is passed on as
/// it was written, since curl ignores the fragment and tolerates characters such as quotes and backslashes.
std::optional<net::Url> parse_strict_url(std::string_view text);

using FormFields = std::vector<std::pair<std::string, std::string>>;

std::string percent_encode(std::string_view text);
/// As application/x-www-form-urlencoded. Fields with an empty value are left out.
std::string encode_form(const FormFields& fields);
FormFields decode_form(std::string_view text);

}  // namespace engine::connectors
