#pragma once

// The addresses of services, as operators give them. Each must be a valid absolute URL.

#include <string>
#include <string_view>

namespace engine::net {

/// The path of `base`, still encoded, without a final slash.
std::string path_of_url(std::string_view base);

/// `base` with `path`, which starts with a slash, added to its path and `query` to its query. Both are
/// encoded already. What `base` ends in and `path` begins with, such as "/v1", is not repeated.
std::string join_url(std::string_view base, std::string_view path, std::string_view query = {});

}  // namespace engine::net
