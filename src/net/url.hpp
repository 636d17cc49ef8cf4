#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace engine::net {

/// An absolute URL, read by the parser that HttpClient uses, so the host judged is the host contacted.
struct Url {
  /// Accepts any scheme, but no spaces or control characters. A relative URL is resolved against `base`.
  static std::optional<Url> parse(std::string_view given, const Url* base = nullptr);
  /// Reads an http or https URL as people and pages write it, with spaces or other alphabets. Nothing for
  /// another scheme, or one that carries a user name or password.
  static std::optional<Url> parse_web(std::string_view given, const Url* base = nullptr);

  /// The host, and the port unless it is the scheme's default.
  [[nodiscard]] std::string site() const;
  /// As in "https://example.com:8443".
  [[nodiscard]] std::string origin() const { return scheme + "://" + site(); }
  /// What a request line asks for.
  [[nodiscard]] std::string target() const { return query.empty() ? path : path + "?" + query; }

  /// Normalised, and without its fragment.
  std::string text;
  /// In lower case, as is the host. An IPv6 host has brackets.
  std::string scheme;
  std::string host;
  /// The scheme's default port if the URL names none.
  std::uint16_t port = 0;
  /// Decoded.
  std::string password;
  /// These two stay encoded.
  std::string path;
  std::string query;
};

/// Where `reference`, which may be relative, leads from `base`.
std::optional<std::string> resolve_url(std::string_view base, std::string_view reference);
/// Leaves only letters, digits and `-._~` as they are.
std::string percent_encoded(std::string_view text);
bool have_same_origin(std::string_view first, std::string_view second);

}  // namespace engine::net
