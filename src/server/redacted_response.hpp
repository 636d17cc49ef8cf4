#pragma once

#include "security/redactor.hpp"
#include "server/http.hpp"

namespace engine::server {

inline Response redacted_response(json::value body, const security::Redactor& redactor) {
  redactor.redact(body);
  return json_response(body);
}

/// Masks only held secrets, for data that a program acts on, such as a definition that it may send back.
inline Response payload_response(json::value body, const security::Redactor& redactor) {
  redactor.secrets().mask(body);
  return json_response(body);
}

}  // namespace engine::server
