#include "connectors/oauth/account.hpp"

#include "base/described_json.hpp"

namespace engine {

/// As OAuth writes them, with spaces between.
template <>
struct JsonCodec<connectors::oauth::Scopes> {
  static json::value write(const connectors::oauth::Scopes& scopes) {
    return json::value(connectors::oauth::to_text(scopes));
  }
  static connectors::oauth::Scopes read(const json::value& stored) {
    return connectors::oauth::parse_scopes(stored.as_string());
  }
};

}  // namespace engine

namespace engine::connectors::oauth {

BOOST_DESCRIBE_STRUCT(Registration, (),
                      (issuer, client_id, client_secret, auth_method, redirect_uri, token_endpoint,
                       revocation_endpoint, resource, forgotten))
BOOST_DESCRIBE_STRUCT(Grant, (),
                      (client, access_token, refresh_token, scopes, requested_scopes, issued_at, expires_at))
BOOST_DESCRIBE_STRUCT(SignIn, (), (client, state, verifier, scopes, expects_iss, return_url, started_at))
BOOST_DESCRIBE_STRUCT(Account, (), (registration, grant, sign_in, challenge))

json::object to_json(const Account& account) {
  return as_json(account);
}

Account account_from(const json::object& stored) {
  return from_json<Account>(stored);
}

std::vector<std::string> credentials_in(const Account& account) {
  std::vector<std::string> credentials;
  if (account.registration) {
    credentials.push_back(account.registration->client_secret);
  }
  if (const auto& grant = account.grant) {
    credentials.insert(credentials.end(),
                       {grant->client.client_secret, grant->access_token, grant->refresh_token});
  }
  return credentials;
}

}  // namespace engine::connectors::oauth
