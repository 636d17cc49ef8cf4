#include "net/web_url.hpp"

#include <memory>

#include <curl/urlapi.h>
#include <fmt/format.h>

#include "base/text.hpp"

namespace engine {
namespace {

constexpr std::size_t max_url = 8192;

std::string part_of(CURLU* url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  curl_url_get(url, part, &text, flags);
  const std::unique_ptr<char, decltype(&curl_free)> owner(text, curl_free);
  return text != nullptr ? text : "";
}

/// As browsers do: tabs and line breaks go, and what a URL cannot hold is escaped.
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

}  // namespace

std::optional<WebUrl> WebUrl::parse(std::string_view given, const WebUrl* base) {
  const std::string reference = escaped(trim(given.substr(0, given.find('#'))));
  if (base != nullptr && reference.empty()) {
    return *base;
  }
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  if (base != nullptr) {
    curl_url_set(url.get(), CURLUPART_URL, base->text.c_str(), 0);
  }
  if (reference.size() > max_url ||
      curl_url_set(url.get(), CURLUPART_URL, reference.c_str(), CURLU_DISALLOW_USER) != CURLUE_OK) {
    return std::nullopt;
  }
  if (const std::string scheme = part_of(url.get(), CURLUPART_SCHEME);
      scheme != "http" && scheme != "https") {
    return std::nullopt;
  }
  const std::string host = ascii_lower(part_of(url.get(), CURLUPART_HOST));
  curl_url_set(url.get(), CURLUPART_HOST, host.c_str(), 0);
  const auto port = parse_integer(part_of(url.get(), CURLUPART_PORT, CURLU_DEFAULT_PORT));
  return WebUrl{.text = escaped(part_of(url.get(), CURLUPART_URL, CURLU_NO_DEFAULT_PORT)),
                .host = to_valid_utf8(host),
                .port = static_cast<std::uint16_t>(port.value_or(0))};
}

std::string WebUrl::site() const {
  return port == (text.starts_with("https:") ? 443 : 80) ? host : fmt::format("{}:{}", host, port);
}

}  // namespace engine
