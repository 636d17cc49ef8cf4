#include "net/http_message.hpp"

#include "base/text.hpp"

namespace engine::net {

std::string_view header_value(const HttpHeaders& headers, std::string_view name) {
  for (const auto& header : headers) {
    if (equals_ignoring_case(header.name, name)) {
      return header.value;
    }
  }
  return {};
}

std::string media_type_of(const HttpHeaders& headers) {
  const std::string_view type = header_value(headers, "Content-Type");
  return ascii_lower(trim(type.substr(0, type.find(';'))));
}

bool is_http_token(std::string_view text) {
  constexpr std::string_view allowed =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!#$%&'*+-.^_`|~";
  return !text.empty() && text.find_first_not_of(allowed) == std::string_view::npos;
}

std::optional<std::string> problem_with(const HttpHeader& header) {
  if (!is_http_token(header.name)) {
    return "a header's name is empty or holds a character that HTTP does not allow";
  }
  if (header.value.find_first_of("\r\n") != std::string::npos || header.value.contains('\0')) {
    return "the value of the header " + header.name + " holds a line break or a NUL";
  }
  return std::nullopt;
}

}  // namespace engine::net
