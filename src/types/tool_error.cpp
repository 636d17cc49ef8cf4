#include "types/tool_error.hpp"

#include <boost/describe/enum_from_string.hpp>
#include <boost/describe/enum_to_string.hpp>
#include <fmt/format.h>

namespace engine {
namespace {

constexpr std::string_view separator = ": ";

}  // namespace

std::string to_string(const ToolError& error) {
  if (error.reason == Reason::unspecified) {
    return error.message;
  }
  return fmt::format("{}{}{}", boost::describe::enum_to_string(error.reason, ""), separator, error.message);
}

ToolError parse_tool_error(std::string_view text) {
  const std::size_t end = text.find(separator);
  Reason reason = Reason::unspecified;
  if (end != std::string_view::npos) {
    boost::describe::enum_from_string(std::string(text.substr(0, end)).c_str(), reason);
  }
  return {reason, std::string(reason == Reason::unspecified ? text : text.substr(end + separator.size()))};
}

}  // namespace engine
