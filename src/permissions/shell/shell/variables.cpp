#include "permissions/shell/shell/variables.hpp"

#include <algorithm>

namespace engine::permissions::shell {

std::string_view parameter_name(std::string_view text) {
  if (!text.empty() && std::string_view("0123456789@*#?$!-").contains(text.front())) {
    return text.substr(0, 1);
  }
  const auto is_letter = [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == '_'; };
  return {text.begin(), std::ranges::find_if_not(text, is_letter)};
}

std::string_view assigned_name(std::string_view text) {
  const std::string_view name = parameter_name(text);
  return text.substr(name.size()).starts_with('=') ? name : "";
}

}  // namespace engine::permissions::shell
