#pragma once

// The authorization code flow with PKCE. `token_manager` must outlive each call.

#include "connectors/oauth/callback.hpp"
#include "connectors/oauth/token_manager.hpp"

namespace engine::connectors::oauth {

inline constexpr std::chrono::minutes sign_in_lifetime{30};

struct SignInRequest {
  std::string server_url;
  ClientSettings settings;
  /// The server's WWW-Authenticate header.
  std::string challenge;
  std::string redirect_uri;
  std::string return_url;
};

/// Discovers, registers and records a new sign-in. Gives the address for the person to open.
Async<Result<std::string>> begin_sign_in(TokenManager& token_manager, SignInRequest request, Time now);

bool awaits_callback(const Account& account, std::string_view state);

/// Uses up the sign-in that `awaits_callback`, whatever the outcome, and records the tokens.
Async<Result<>> finish_sign_in(TokenManager& token_manager, Callback callback, Time now);

}  // namespace engine::connectors::oauth
