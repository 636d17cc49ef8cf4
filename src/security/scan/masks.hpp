#pragma once

#include <array>
#include <string>
#include <string_view>

namespace engine::security::scan {

inline constexpr std::string_view mask_opening = "[REDACTED:";

/// The kinds of secret, apart from those named after a maker.
namespace kind {
inline constexpr std::string_view credential = "engine-credential";
inline constexpr std::string_view jwt = "jwt";
inline constexpr std::string_view private_key = "private-key";
inline constexpr std::string_view authorization = "authorization";
inline constexpr std::string_view password = "password";
inline constexpr std::string_view secret = "secret";
inline constexpr std::array all = {credential, jwt, private_key, authorization, password, secret};

/// Whether a secret of this kind is known only by the name before it.
constexpr bool is_guess(std::string_view kind) {
  return kind == authorization || kind == password || kind == secret;
}
}  // namespace kind

inline void append_mask(std::string& out, std::string_view kind) {
  out += mask_opening;
  out += kind;
  out += ']';
}

}  // namespace engine::security::scan
