#include "connectors/oauth/registration.hpp"

#include <fmt/format.h>

#include "net/url.hpp"

namespace engine::connectors::oauth {

namespace {

std::string auth_method_for(const Provider& provider, bool has_secret) {
  if (!has_secret) {
    return "none";
  }
  for (const char* method : {"client_secret_basic", "client_secret_post", "none"}) {
    if (provider.token_auth_methods.contains(method)) {
      return method;
    }
  }
  return "client_secret_basic";
}

Async<Result<Registration>> register_dynamically(const Web& web, const Provider& provider,
                                                 Registration client) {
  constexpr std::string_view remedy =
      "put a token in the entry's `headers`, or a registered `client_id` in its `oauth`";
  if (provider.registration_endpoint.empty()) {
    co_return failure(fmt::format("{} does not register clients on request: {}", provider.issuer, remedy));
  }
  const bool may_be_public =
      provider.token_auth_methods.empty() || provider.token_auth_methods.contains("none");
  const bool native = net::is_loopback_host(net::Url::parse(client.redirect_uri).value_or(net::Url{}).host);
  const json::object request{{"client_name", "Engine"},
                             {"application_type", native ? "native" : "web"},
                             {"redirect_uris", json::array(1, json::value(client.redirect_uri))},
                             {"grant_types", json::array{"authorization_code", "refresh_token"}},
                             {"response_types", json::array(1, json::value("code"))},
                             {"token_endpoint_auth_method", auth_method_for(provider, !may_be_public)}};
  const net::HttpHeaders headers{{"Content-Type", "application/json"}};
  const auto reply = CO_TRY(co_await web.post(provider.registration_endpoint, headers, dump(request)));
  client.client_id = string_at(reply.body, "client_id");
  if (!reply.ok() || client.client_id.empty()) {
    co_return failure(fmt::format("it wants credentials, and registering with {} failed ({}): {}",
                                  provider.issuer, reply.problem(), remedy));
  }
  client.client_secret = string_at(reply.body, "client_secret");
  client.auth_method = string_at(reply.body, "token_endpoint_auth_method");
  if (client.auth_method.empty() || client.client_secret.empty()) {
    client.auth_method = auth_method_for(provider, !client.client_secret.empty());
  }
  co_return client;
}

}  // namespace

Async<Result<Registration>> obtain_client(const Web& web, const Discovery& discovery,
                                          const ClientSettings& settings, std::optional<Registration> earlier,
                                          std::string redirect_uri) {
  const Provider& provider = discovery.provider;
  Registration client{.issuer = provider.issuer,
                      .auth_method = "none",
                      .redirect_uri = redirect_uri,
                      .token_endpoint = provider.token_endpoint,
                      .revocation_endpoint = provider.revocation_endpoint,
                      .resource = discovery.resource};
  if (!settings.client_id.empty()) {
    // Without an issuer in the entry, the id belongs to the first one that it was used with.
    const std::string& owner = settings.issuer.empty() && earlier ? earlier->issuer : settings.issuer;
    if (!owner.empty() && owner != provider.issuer) {
      co_return failure(fmt::format("its authorization server is {}, but the entry's `client_id` is for {}",
                                    provider.issuer, owner));
    }
    client.client_id = settings.client_id;
    client.client_secret = settings.client_secret;
    client.auth_method = auth_method_for(provider, !settings.client_secret.empty());
  } else if (!settings.client_metadata_url.empty() && provider.takes_metadata_documents) {
    client.client_id = settings.client_metadata_url;
  } else if (earlier && !earlier->forgotten && earlier->issuer == provider.issuer &&
             earlier->redirect_uri == redirect_uri) {
    client.client_id = earlier->client_id;
    client.client_secret = earlier->client_secret;
    client.auth_method = earlier->auth_method;
  } else {
    co_return co_await register_dynamically(web, provider, std::move(client));
  }
  co_return client;
}

}  // namespace engine::connectors::oauth
