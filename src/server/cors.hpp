#pragma once

#include <string>
#include <vector>

#include "server/http.hpp"

namespace engine::server {

bool is_preflight(const Request& request);

/// Lets the request's origin read the response if it is one of `origins`, where "*" stands for any.
void add_cors_headers(const std::vector<std::string>& origins, const Request& request, Response& response);

}  // namespace engine::server
