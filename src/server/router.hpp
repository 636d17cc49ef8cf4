#pragma once

#include <string>
#include <vector>

#include "security/redactor.hpp"
#include "server/api_key.hpp"
#include "server/http.hpp"
#include "server/tokens.hpp"

namespace engine::server {

/// Turns a request into a response: the key or a token, CORS, the route, and the error shape for whatever
/// goes wrong.
class Router {
 public:
  Router(Routes routes, ApiKey& key, const Tokens& tokens, std::vector<std::string> cors_origins,
         const security::Redactor& redactor)
      : routes_(std::move(routes)),
        key_(key),
        tokens_(tokens),
        cors_origins_(std::move(cors_origins)),
        redactor_(redactor) {}

  /// Never throws.
  Async<Response> respond(Request& request);

 private:
  Async<Result<Response>> route(Request& request);
  Result<Caller> authenticate(const Request& request);
  [[nodiscard]] Response unrouted(const Request& request) const;

  Routes routes_;
  ApiKey& key_;
  const Tokens& tokens_;
  std::vector<std::string> cors_origins_;
  const security::Redactor& redactor_;
};

}  // namespace engine::server
