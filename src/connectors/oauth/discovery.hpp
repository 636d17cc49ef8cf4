#pragma once

#include "connectors/oauth/challenge.hpp"
#include "connectors/oauth/web.hpp"

namespace engine::connectors::oauth {

/// What an authorization server says of itself.
struct Provider {
  std::string issuer;
  std::string authorization_endpoint;
  std::string token_endpoint;
  std::string registration_endpoint;
  std::string revocation_endpoint;
  std::set<std::string> token_auth_methods;
  /// The PKCE methods that it lists.
  std::set<std::string> challenge_methods;
  Scopes scopes;
  bool takes_metadata_documents = false;
  bool sends_iss = false;
};

struct Discovery {
  /// The value of the `resource` parameter.
  std::string resource;
  Scopes resource_scopes;
  Provider provider;
};

/// Finds and checks the metadata of an MCP server and of its authorization server. Where the server names
/// several, `preferred_issuer` is taken if it is among them.
Async<Result<Discovery>> discover(const Web& web, std::string server_url, Challenge challenge,
                                  std::string preferred_issuer);

}  // namespace engine::connectors::oauth
