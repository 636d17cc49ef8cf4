#include "net/url.hpp"

#include <algorithm>
#include <memory>

#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <curl/urlapi.h>
#include <fmt/format.h>

#include "base/text.hpp"

namespace engine::net {
namespace {

constexpr std::size_t max_url = 8192;

std::string part_of(CURLU* url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  curl_url_get(url, part, &text, flags);
  const std::unique_ptr<char, decltype(&curl_free)> owner(text, curl_free);
  return text != nullptr ? text : "";
}

/// Like a browser, this drops tabs and line breaks, and escapes the bytes that a URL cannot hold.
std::string escaped(std::string_view given) {
  std::string text;
  for (const unsigned char byte : given) {
    if (byte > ' ' && byte < 0x7F) {
      text += static_cast<char>(byte);
    } else if (byte != '\t' && byte != '\n' && byte != '\r') {
      text += fmt::format("%{:02X}", byte);
    }
  }
  return text;
}

std::uint16_t default_port(std::string_view scheme) {
  return scheme == "https" || scheme == "wss" ? 443 : 80;
}

std::optional<Url> parse_with(const std::string& reference, const Url* base, unsigned flags) {
  if (base != nullptr && reference.empty()) {
    return *base;
  }
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  if (base != nullptr) {
    curl_url_set(url.get(), CURLUPART_URL, base->text.c_str(), CURLU_NON_SUPPORT_SCHEME);
  }
  if (reference.contains('\0') ||
      curl_url_set(url.get(), CURLUPART_URL, reference.c_str(), flags) != CURLUE_OK) {
    return std::nullopt;
  }
  const std::string scheme = ascii_lower(part_of(url.get(), CURLUPART_SCHEME));
  const std::string host = ascii_lower(part_of(url.get(), CURLUPART_HOST));
  if (host.empty()) {
    return std::nullopt;
  }
  curl_url_set(url.get(), CURLUPART_HOST, host.c_str(), 0);
  const auto port = parse_integer(part_of(url.get(), CURLUPART_PORT)).value_or(default_port(scheme));
  return Url{.text = escaped(part_of(url.get(), CURLUPART_URL, CURLU_NO_DEFAULT_PORT)),
             .scheme = scheme,
             .host = to_valid_utf8(host),
             .port = static_cast<std::uint16_t>(port),
             .password = part_of(url.get(), CURLUPART_PASSWORD, CURLU_URLDECODE),
             .path = part_of(url.get(), CURLUPART_PATH),
             .query = part_of(url.get(), CURLUPART_QUERY)};
}

}  // namespace

std::optional<Url> Url::parse(std::string_view given, const Url* base) {
  // libcurl never sees the fragment, but a caller may put all of `given` in a header.
  if (std::ranges::any_of(given, [](unsigned char byte) { return byte <= ' ' || byte == 0x7F; })) {
    return std::nullopt;
  }
  return parse_with(std::string(given.substr(0, given.find('#'))), base, CURLU_NON_SUPPORT_SCHEME);
}

std::optional<Url> Url::parse_web(std::string_view given, const Url* base) {
  const std::string reference = escaped(trim(given.substr(0, given.find('#'))));
  auto url = reference.size() > max_url ? std::nullopt : parse_with(reference, base, CURLU_DISALLOW_USER);
  return url && (url->scheme == "http" || url->scheme == "https") ? std::move(url) : std::nullopt;
}

std::string Url::site() const {
  return port == default_port(scheme) ? host : fmt::format("{}:{}", host, port);
}

std::optional<std::string> resolve_url(std::string_view base, std::string_view reference) {
  const auto from = Url::parse(base);
  const auto resolved = from ? Url::parse(reference, &*from) : std::nullopt;
  return resolved ? std::optional(resolved->text) : std::nullopt;
}

std::string percent_encoded(std::string_view text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars);
}

bool have_same_origin(std::string_view first, std::string_view second) {
  const auto one = Url::parse(first);
  const auto other = Url::parse(second);
  return one && other && one->origin() == other->origin();
}

}  // namespace engine::net
