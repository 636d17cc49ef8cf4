#pragma once

#include <optional>

#include "base/described_json.hpp"
#include "connectors/oauth/challenge.hpp"

namespace engine::connectors::oauth {

/// The `oauth` member of a server's entry.
struct ClientSettings {
  std::string client_id;
  std::string client_secret;
  /// The only authorization server that may be sent those two.
  std::string issuer;
  std::string client_metadata_url;
  /// Asked for instead of those that the server's metadata lists.
  Scopes scopes;
  /// Use PKCE with an authorization server that does not say whether it supports it.
  bool assume_s256 = false;
  /// The entry says that its server wants a sign-in.
  bool is_expected = false;
};

/// Who the Engine is to one authorization server. Its secret goes to these endpoints and nowhere else.
struct Registration {
  std::string issuer;
  std::string client_id;
  std::string client_secret;
  std::string auth_method;
  std::string redirect_uri;
  std::string token_endpoint;
  std::string revocation_endpoint;
  std::string resource;
  /// The authorization server no longer knows this client.
  bool forgotten = false;
};

struct Grant {
  Registration client;
  std::string access_token;
  std::string refresh_token;
  Scopes scopes;
  /// What was asked for, which may be more than was granted.
  Scopes requested_scopes;
  Time issued_at;
  std::optional<Time> expires_at;
};

/// A sign-in that waits for its callback.
struct SignIn {
  Registration client;
  std::string state;
  std::string verifier;
  Scopes scopes;
  bool expects_iss = false;
  std::string return_url;
  Time started_at;
};

/// All that is kept, encrypted, about one connection's OAuth.
struct Account {
  /// The latest registration, which the next sign-in reuses.
  std::optional<Registration> registration;
  std::optional<Grant> grant;
  std::optional<SignIn> sign_in;
  /// The WWW-Authenticate header that only a new sign-in can satisfy, if there is one.
  std::optional<std::string> challenge;
};

BOOST_DESCRIBE_STRUCT(Registration, (),
                      (issuer, client_id, client_secret, auth_method, redirect_uri, token_endpoint,
                       revocation_endpoint, resource, forgotten))
BOOST_DESCRIBE_STRUCT(Grant, (),
                      (client, access_token, refresh_token, scopes, requested_scopes, issued_at, expires_at))
BOOST_DESCRIBE_STRUCT(SignIn, (), (client, state, verifier, scopes, expects_iss, return_url, started_at))
BOOST_DESCRIBE_STRUCT(Account, (), (registration, grant, sign_in, challenge))

}  // namespace engine::connectors::oauth

/// Scopes are stored as OAuth writes them, separated by spaces.
template <>
struct engine::JsonCodec<engine::connectors::oauth::Scopes> {
  static json::value write(const connectors::oauth::Scopes& scopes) { return json::value(to_text(scopes)); }
  static connectors::oauth::Scopes read(const json::value& stored) {
    return connectors::oauth::parse_scopes(stored.as_string());
  }
};
