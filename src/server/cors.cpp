#include "server/cors.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace engine::server {

bool is_preflight(const Request& request) {
  return request.method == "OPTIONS" && request.header("origin") &&
         request.header("access-control-request-method");
}

void add_cors_headers(const std::vector<std::string>& origins, const Request& request, Response& response) {
  if (origins.empty()) {
    return;
  }
  response.headers.emplace_back("Vary", "Origin");
  const auto origin = request.header("origin");
  const auto allows = [&](const std::string& allowed) {
    return allowed == "*" || equals_ignoring_case(allowed, *origin);
  };
  if (!origin || std::ranges::none_of(origins, allows)) {
    return;
  }
  response.headers.emplace_back("Access-Control-Allow-Origin", *origin);
  if (!is_preflight(request)) {
    response.headers.emplace_back("Access-Control-Expose-Headers", "X-Request-Id, Retry-After");
    return;
  }
  response.headers.emplace_back("Access-Control-Allow-Methods", "GET, POST, PUT, DELETE");
  response.headers.emplace_back("Access-Control-Max-Age", "600");
  if (const auto wanted = request.header("access-control-request-headers")) {
    response.headers.emplace_back("Access-Control-Allow-Headers", *wanted);
  }
}

}  // namespace engine::server
