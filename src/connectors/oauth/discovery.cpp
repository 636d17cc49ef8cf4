#include "connectors/oauth/discovery.hpp"

#include <fmt/format.h>

#include "connectors/mcp/protocol.hpp"
#include "net/url.hpp"

namespace engine::connectors::oauth {

namespace {

std::string without_final_slash(std::string_view text) {
  return std::string(text.ends_with('/') ? text.substr(0, text.size() - 1) : text);
}

std::set<std::string> strings_at(const json::object& object, std::string_view key) {
  std::set<std::string> strings;
  for (const json::value& value : array_at(object, key)) {
    if (value.is_string()) {
      strings.emplace(value.get_string());
    }
  }
  return strings;
}

/// The first of the documents that exists; empty if none does. An outage is not taken for absence.
Async<Result<json::object>> first_document(const Web& web, std::vector<std::string> urls,
                                           std::string_view key) {
  for (const std::string& url : urls) {
    auto reply = CO_TRY(co_await web.get(url));
    if (reply.status >= 500) {
      co_return failure(fmt::format("{} answered {}", url, reply.problem()));
    }
    if (reply.ok() && reply.body.contains(key)) {
      co_return std::move(reply.body);
    }
  }
  co_return json::object{};
}

std::vector<std::string> resource_metadata_urls(const net::Url& server, const Challenge& challenge) {
  if (!challenge.resource_metadata.empty()) {
    return {challenge.resource_metadata};
  }
  const std::string root = server.origin() + "/.well-known/oauth-protected-resource";
  const std::string path = without_final_slash(server.path);
  return path.empty() ? std::vector{root} : std::vector{root + path, root};
}

std::vector<std::string> provider_metadata_urls(std::string_view issuer_url) {
  const net::Url issuer = net::Url::parse(issuer_url).value_or(net::Url{});
  const std::string path = without_final_slash(issuer.path);
  std::vector urls{issuer.origin() + "/.well-known/oauth-authorization-server" + path,
                   issuer.origin() + "/.well-known/openid-configuration" + path};
  if (!path.empty()) {
    urls.push_back(issuer.origin() + path + "/.well-known/openid-configuration");
  }
  return urls;
}

bool covers(std::string_view resource, const net::Url& server) {
  const auto url = net::Url::parse(resource);
  return url && url->origin() == server.origin() &&
         (server.path + "/").starts_with(without_final_slash(url->path) + "/");
}

Provider provider_of(const json::object& metadata) {
  return Provider{.issuer = std::string(string_at(metadata, "issuer")),
                  .authorization_endpoint = std::string(string_at(metadata, "authorization_endpoint")),
                  .token_endpoint = std::string(string_at(metadata, "token_endpoint")),
                  .registration_endpoint = std::string(string_at(metadata, "registration_endpoint")),
                  .revocation_endpoint = std::string(string_at(metadata, "revocation_endpoint")),
                  .token_auth_methods = strings_at(metadata, "token_endpoint_auth_methods_supported"),
                  .challenge_methods = strings_at(metadata, "code_challenge_methods_supported"),
                  .scopes = {strings_at(metadata, "scopes_supported")},
                  .takes_metadata_documents = flag_at(metadata, "client_id_metadata_document_supported"),
                  .sends_iss = flag_at(metadata, "authorization_response_iss_parameter_supported")};
}

Async<Result<Provider>> named_provider(const Web& web, std::string issuer) {
  CO_TRY(web.check_scheme(issuer));
  const auto metadata = CO_TRY(co_await first_document(web, provider_metadata_urls(issuer), "issuer"));
  if (metadata.empty()) {
    co_return failure(fmt::format("the authorization server {} publishes no metadata", issuer));
  }
  // Both spellings of a bare origin lead to the same document, and servers in use mix them.
  const std::string_view claimed = string_at(metadata, "issuer");
  if (without_final_slash(claimed) != without_final_slash(issuer)) {
    co_return failure(
        fmt::format("the metadata of {} claims another issuer, {}", issuer, mcp::excerpt_of(claimed)));
  }
  co_return provider_of(metadata);
}

/// A server of 2025-03-26 is its own authorization server.
Async<Result<Provider>> provider_at_origin(const Web& web, std::string origin) {
  const auto metadata = CO_TRY(co_await first_document(web, provider_metadata_urls(origin), "issuer"));
  if (metadata.empty()) {
    co_return Provider{.issuer = origin,
                       .authorization_endpoint = origin + "/authorize",
                       .token_endpoint = origin + "/token",
                       .registration_endpoint = origin + "/register",
                       .challenge_methods = {"S256"}};
  }
  if (!net::have_same_origin(string_at(metadata, "issuer"), origin)) {
    co_return failure(fmt::format("the metadata at {} claims an issuer on another origin", origin));
  }
  co_return provider_of(metadata);
}

}  // namespace

Async<Result<Discovery>> discover(const Web& web, std::string server_url, Challenge challenge,
                                  std::string preferred_issuer) {
  const net::Url server = net::Url::parse(server_url).value_or(net::Url{});
  const auto metadata =
      CO_TRY(co_await first_document(web, resource_metadata_urls(server, challenge), "resource"));
  std::string resource = server.origin() + (server.path == "/" ? "" : server.path);
  if (!metadata.empty()) {
    resource = string_at(metadata, "resource");
    if (!covers(resource, server)) {
      co_return failure(fmt::format("its metadata is for another resource, {}", mcp::excerpt_of(resource)));
    }
  }
  const json::array& issuers = array_at(metadata, "authorization_servers");
  Provider provider;
  if (strings_at(metadata, "authorization_servers").contains(preferred_issuer)) {
    provider = CO_TRY(co_await named_provider(web, preferred_issuer));
  } else if (!issuers.empty() && issuers.front().is_string()) {
    provider = CO_TRY(co_await named_provider(web, std::string(issuers.front().get_string())));
  } else {
    provider = CO_TRY(co_await provider_at_origin(web, server.origin()));
  }
  CO_TRY(web.check_scheme(provider.authorization_endpoint));
  CO_TRY(web.check_scheme(provider.token_endpoint));
  co_return Discovery{.resource = resource,
                      .resource_scopes = {strings_at(metadata, "scopes_supported")},
                      .provider = std::move(provider)};
}

}  // namespace engine::connectors::oauth
