#pragma once

#include "connectors/oauth/account.hpp"
#include "connectors/oauth/web.hpp"

namespace engine::connectors::oauth {

struct TokenError {
  std::string message;
  /// The authorization server turned the grant or the client down, so trying again cannot help.
  bool refused = false;
  bool client_unknown = false;
};

using GrantResult = std::expected<Grant, TokenError>;

Async<GrantResult> redeem_code(const Web& web, SignIn sign_in, std::string code, Time now);
/// Keeps the old refresh token if no new one comes.
Async<GrantResult> refresh(const Web& web, Grant grant, Time now);
/// Does nothing if the authorization server has no endpoint for it.
Async<Result<>> revoke(const Web& web, Grant grant);

}  // namespace engine::connectors::oauth
