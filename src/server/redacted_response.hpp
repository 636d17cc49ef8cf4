#pragma once

#include "security/redactor.hpp"
#include "server/http.hpp"

namespace engine::server {

inline Response redacted_response(json::value body, const security::Redactor& redactor) {
  return json_response(std::move(body), 200, [redactor](json::value& shown) { redactor.redact(shown); });
}

/// Masks only held secrets, for data that a program acts on, such as a definition that it may send back.
inline Response payload_response(json::value body, const security::Redactor& redactor) {
  return json_response(std::move(body), 200,
                       [redactor](json::value& shown) { redactor.secrets().mask(shown); });
}

}  // namespace engine::server
