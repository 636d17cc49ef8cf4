#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace engine {

/// From the kernel's secure generator.
std::string random_bytes(std::size_t count);
/// The 32 raw bytes of the digest.
std::string sha256(std::string_view bytes);
std::string hmac_sha256(std::string_view key, std::string_view bytes);

std::string to_hex(std::string_view bytes);
/// The standard alphabet, padded.
std::string to_base64(std::string_view bytes);
/// The URL-safe alphabet, padded.
std::string to_base64url(std::string_view bytes);
/// Reads either alphabet, with or without padding and line breaks.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace engine
