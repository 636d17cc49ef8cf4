#pragma once

// Secrets and signatures, as the Standard Webhooks specification gives them.

#include <string>
#include <string_view>

#include "net/http_message.hpp"

namespace engine::webhooks {

/// "whsec_", and a key in base64.
std::string new_secret();
/// The secret without its prefix, which signs just as well.
std::string_view key_in(std::string_view secret);

/// The three headers of an attempt that is made at `now`.
net::HttpHeaders signed_headers(std::string_view secret, std::string_view id, std::string_view body,
                                Time now);

}  // namespace engine::webhooks
