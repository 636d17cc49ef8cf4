#include "connectors/oauth/sign_in.hpp"

#include <fmt/format.h>

#include "base/bytes.hpp"
#include "connectors/forms.hpp"
#include "connectors/oauth/registration.hpp"
#include "connectors/oauth/token_requests.hpp"

namespace engine::connectors::oauth {

namespace {

std::string unpadded_base64url(std::string_view bytes) {
  std::string text = to_base64url(bytes);
  std::erase(text, '=');
  return text;
}

Scopes scopes_to_request(const Discovery& discovery, const Challenge& challenge,
                         const ClientSettings& settings, const std::optional<Grant>& earlier) {
  Scopes scopes = settings.scopes;
  scopes.insert(challenge.scopes.begin(), challenge.scopes.end());
  if (scopes.empty()) {
    scopes = discovery.resource_scopes;
  }
  if (earlier && earlier->client.issuer == discovery.provider.issuer) {
    scopes.insert(earlier->requested_scopes.begin(), earlier->requested_scopes.end());
  }
  if (!scopes.empty() && discovery.provider.scopes.contains("offline_access")) {
    scopes.insert("offline_access");
  }
  return scopes;
}

Result<> check_pkce(const Provider& provider, const ClientSettings& settings) {
  const bool is_silent = provider.challenge_methods.empty();
  if (provider.challenge_methods.contains("S256") || (is_silent && settings.assume_s256)) {
    return {};
  }
  return failure(is_silent
                     ? "the authorization server does not say that it offers PKCE with S256; if it does, "
                       "set `oauth.assume_s256` in the entry"
                     : "the authorization server does not offer PKCE with S256");
}

std::string authorization_url(const std::string& endpoint, const SignIn& sign_in) {
  return endpoint + (endpoint.contains('?') ? "&" : "?") +
         encode_form({{"response_type", "code"},
                      {"client_id", sign_in.client.client_id},
                      {"redirect_uri", sign_in.client.redirect_uri},
                      {"state", sign_in.state},
                      {"code_challenge", unpadded_base64url(sha256(sign_in.verifier))},
                      {"code_challenge_method", "S256"},
                      {"resource", sign_in.client.resource},
                      {"scope", to_text(sign_in.scopes)}});
}

Result<> check_callback(const SignIn& sign_in, const Callback& callback, Time now) {
  if (now - sign_in.started_at > sign_in_lifetime) {
    return fail(
        ErrorCode::invalid_request,
        fmt::format("the sign-in is more than {} minutes old: connect again", sign_in_lifetime.count()));
  }
  if (callback.iss ? *callback.iss != sign_in.client.issuer : sign_in.expects_iss) {
    return fail(ErrorCode::invalid_request,
                fmt::format("`iss` does not name {}, where the sign-in began", sign_in.client.issuer));
  }
  if (!callback.error.empty()) {
    return fail(
        ErrorCode::permission_denied,
        "the sign-in was refused: " + mcp::excerpt_of(callback.error + " " + callback.error_description));
  }
  if (callback.code.empty()) {
    return fail(ErrorCode::invalid_request, "`code` is missing");
  }
  return {};
}

}  // namespace

Async<Result<std::string>> begin_sign_in(TokenManager& token_manager, SignInRequest request, Time now) {
  const Account before = token_manager.account();
  const Challenge challenge = parse_challenge(request.challenge);
  const std::string issuer = before.registration ? before.registration->issuer : request.settings.issuer;
  const auto discovery =
      CO_TRY(co_await discover(token_manager.web(), request.server_url, challenge, issuer));
  CO_TRY(check_pkce(discovery.provider, request.settings));
  const auto client = CO_TRY(co_await obtain_client(token_manager.web(), discovery, request.settings,
                                                    before.registration, request.redirect_uri));
  const SignIn sign_in{.client = client,
                       .state = unpadded_base64url(random_bytes(32)),
                       .verifier = unpadded_base64url(random_bytes(32)),
                       .scopes = scopes_to_request(discovery, challenge, request.settings, before.grant),
                       .expects_iss = discovery.provider.sends_iss,
                       .return_url = request.return_url,
                       .started_at = now};
  token_manager.update([&sign_in](Account& account) {
    account.registration = sign_in.client;
    account.sign_in = sign_in;
  });
  co_return authorization_url(discovery.provider.authorization_endpoint, sign_in);
}

bool awaits_callback(const Account& account, std::string_view state) {
  // Digests are compared so that timing reveals nothing about the state.
  return account.sign_in && sha256(account.sign_in->state) == sha256(state);
}

Async<Result<>> finish_sign_in(TokenManager& token_manager, Callback callback, Time now) {
  const SignIn sign_in = token_manager.account().sign_in.value_or(SignIn{});
  token_manager.update([](Account& account) { account.sign_in.reset(); });
  CO_TRY(check_callback(sign_in, callback, now));
  const auto grant = co_await redeem_code(token_manager.web(), sign_in, callback.code, now);
  token_manager.update([&grant](Account& account) {
    if (grant) {
      account.grant = *grant;
      account.challenge.reset();
    } else if (grant.error().client_unknown && account.registration) {
      account.registration->forgotten = true;
    }
  });
  if (!grant) {
    co_return failure(grant.error().message);
  }
  co_return Result<>{};
}

}  // namespace engine::connectors::oauth
