#include "connectors/oauth/token_requests.hpp"

#include <fmt/format.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "connectors/forms.hpp"

namespace engine::connectors::oauth {

namespace {

Async<Result<Reply>> post_as(const Web& web, const Registration& client, std::string url, FormFields form) {
  net::HttpHeaders headers{{"Content-Type", "application/x-www-form-urlencoded"}};
  if (client.auth_method == "client_secret_basic") {
    const std::string pair = percent_encode(client.client_id) + ":" + percent_encode(client.client_secret);
    headers.push_back({"Authorization", "Basic " + to_base64(pair)});
  } else {
    form.emplace_back("client_id", client.client_id);
  }
  if (client.auth_method == "client_secret_post") {
    form.emplace_back("client_secret", client.client_secret);
  }
  return web.post(std::move(url), std::move(headers), encode_form(form));
}

TokenError token_error(const Registration& client, const Reply& reply) {
  const std::string_view code = string_at(reply.body, "error");
  // Some servers refuse with a 200. A reply without an OAuth error may come from a gateway, so the grant
  // is kept.
  const bool is_transient = reply.status >= 500 || reply.status == 429 || code.empty() ||
                            code == "server_error" || code == "temporarily_unavailable" ||
                            code == "slow_down";
  return {.message = fmt::format("{} gave no token: {}", client.issuer, reply.problem()),
          .refused = !is_transient,
          .client_unknown = code == "invalid_client" || code == "unauthorized_client"};
}

/// `grant` holds what stays the same unless the reply says otherwise.
Async<GrantResult> request_tokens(const Web& web, Grant grant, FormFields form, Time now) {
  form.emplace_back("resource", grant.client.resource);
  const auto reply = co_await post_as(web, grant.client, grant.client.token_endpoint, std::move(form));
  if (!reply) {
    co_return std::unexpected(TokenError{.message = reply.error().message});
  }
  const json::object& body = reply->body;
  if (!reply->ok() || string_at(body, "access_token").empty()) {
    co_return std::unexpected(token_error(grant.client, *reply));
  }
  grant.access_token = string_at(body, "access_token");
  if (const std::string_view rotated = string_at(body, "refresh_token"); !rotated.empty()) {
    grant.refresh_token = rotated;
  }
  if (const std::string_view scopes = string_at(body, "scope"); !scopes.empty()) {
    grant.scopes = parse_scopes(scopes);
  }
  constexpr double century = 3.2e9;
  const double seconds =
      number_at(body, "expires_in").value_or(parse_number(string_at(body, "expires_in")).value_or(0));
  grant.issued_at = now;
  grant.expires_at.reset();
  if (seconds >= 1 && seconds < century) {
    grant.expires_at = now + std::chrono::seconds(static_cast<std::int64_t>(seconds));
  }
  co_return grant;
}

}  // namespace

Async<GrantResult> redeem_code(const Web& web, SignIn sign_in, std::string code, Time now) {
  FormFields form{{"grant_type", "authorization_code"},
                  {"code", std::move(code)},
                  {"code_verifier", sign_in.verifier},
                  {"redirect_uri", sign_in.client.redirect_uri}};
  Grant grant{
      .client = std::move(sign_in.client), .scopes = sign_in.scopes, .requested_scopes = sign_in.scopes};
  return request_tokens(web, std::move(grant), std::move(form), now);
}

Async<GrantResult> refresh(const Web& web, Grant grant, Time now) {
  FormFields form{{"grant_type", "refresh_token"}, {"refresh_token", grant.refresh_token}};
  return request_tokens(web, std::move(grant), std::move(form), now);
}

Async<Result<>> revoke(const Web& web, Grant grant) {
  const FormFields tokens{{"refresh_token", grant.refresh_token}, {"access_token", grant.access_token}};
  Result<> outcome;
  for (const auto& [kind, token] : tokens) {
    if (token.empty() || grant.client.revocation_endpoint.empty()) {
      continue;
    }
    FormFields form{{"token", token}, {"token_type_hint", kind}};
    const auto reply =
        CO_TRY(co_await post_as(web, grant.client, grant.client.revocation_endpoint, std::move(form)));
    if (!reply.ok()) {
      outcome =
          failure(fmt::format("{} did not revoke the {}: {}", grant.client.issuer, kind, reply.problem()));
    }
  }
  co_return outcome;
}

}  // namespace engine::connectors::oauth
