#include "types/tool_error.hpp"

#include <fmt/format.h>

namespace engine {
namespace {

constexpr std::string_view separator = ": ";

}  // namespace

std::string to_string(const ToolError& error) {
  if (error.reason == Reason::unspecified) {
    return error.message;
  }
  return fmt::format("{}{}{}", name_of(error.reason), separator, error.message);
}

ToolError parse_tool_error(std::string_view text) {
  const std::size_t end = text.find(separator);
  const std::string_view prefix = end == std::string_view::npos ? "" : text.substr(0, end);
  const Reason reason = enum_named<Reason>(prefix).value_or(Reason::unspecified);
  return {reason, std::string(reason == Reason::unspecified ? text : text.substr(end + separator.size()))};
}

}  // namespace engine
