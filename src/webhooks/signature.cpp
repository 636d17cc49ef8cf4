#include "webhooks/signature.hpp"

#include <fmt/format.h>

#include "base/bytes.hpp"

namespace engine::webhooks {
namespace {

constexpr std::string_view secret_prefix = "whsec_";
constexpr std::size_t key_bytes = 32;

}  // namespace

std::string new_secret() {
  return std::string(secret_prefix) + to_base64(random_bytes(key_bytes));
}

std::string_view key_in(std::string_view secret) {
  return secret.substr(secret_prefix.size());
}

net::HttpHeaders signed_headers(std::string_view secret, std::string_view id, std::string_view body,
                                Time now) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(now).time_since_epoch().count();
  const std::string mac =
      hmac_sha256(from_base64(key_in(secret)).value(), fmt::format("{}.{}.{}", id, seconds, body));
  return {{"webhook-id", std::string(id)},
          {"webhook-timestamp", std::to_string(seconds)},
          {"webhook-signature", "v1," + to_base64(mac)}};
}

}  // namespace engine::webhooks
