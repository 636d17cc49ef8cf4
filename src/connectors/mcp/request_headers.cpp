#include "connectors/mcp/request_headers.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/bytes.hpp"
#include "base/text.hpp"

namespace engine::connectors::mcp {

namespace {

constexpr std::string_view keyword = "x-mcp-header";

std::string header_text(std::string_view value) {
  constexpr std::string_view prefix = "=?base64?";
  constexpr std::string_view suffix = "?=";
  const bool printable = std::ranges::all_of(value, [](char byte) { return byte >= ' ' && byte <= '~'; });
  if (printable && trim(value) == value && !(value.starts_with(prefix) && value.ends_with(suffix))) {
    return std::string(value);
  }
  return fmt::format("{}{}{}", prefix, to_base64(value), suffix);
}

bool mentions_keyword(const json::value& value) {
  if (const json::array* array = value.if_array()) {
    return std::ranges::any_of(*array, mentions_keyword);
  }
  return std::ranges::any_of(object_or_empty(value), [](const json::key_value_pair& member) {
    return (member.key() == keyword && member.value().is_string()) || mentions_keyword(member.value());
  });
}

bool is_header_type(const json::value& type) {
  if (const json::array* choices = type.if_array()) {
    return std::ranges::any_of(*choices, is_header_type) &&
           std::ranges::all_of(*choices,
                               [](const auto& one) { return one == "null" || is_header_type(one); });
  }
  return type == "string" || type == "integer" || type == "boolean";
}

Result<> declare(const json::object& schema, const std::vector<std::string>& path,
                 std::vector<HeaderArgument>& found) {
  const std::string_view name = string_at(schema, keyword);
  const json::value* type = schema.if_contains("type");
  const std::string header = "Mcp-Param-" + std::string(name);
  if (!net::is_http_token(name)) {
    return fail(ErrorCode::validation_failed, "an x-mcp-header is not a valid header name");
  }
  if (path.empty() || type == nullptr || !is_header_type(*type)) {
    return fail(ErrorCode::validation_failed,
                fmt::format("the x-mcp-header {} is not on a string, integer or boolean", name));
  }
  if (std::ranges::any_of(found,
                          [&](const auto& other) { return equals_ignoring_case(other.header, header); })) {
    return fail(ErrorCode::validation_failed, fmt::format("the x-mcp-header {} is used twice", name));
  }
  found.push_back({.header = header, .path = path});
  return {};
}

Result<> collect(const json::object& schema, std::vector<std::string>& path,
                 std::vector<HeaderArgument>& found) {
  if (schema.contains(keyword)) {
    TRY(declare(schema, path, found));
  }
  for (const auto& [key, value] : schema) {
    const bool holds_data = key == "default" || key == "examples" || key == "const" || key == "enum";
    if (key != "properties" && !holds_data && mentions_keyword(value)) {
      return fail(ErrorCode::validation_failed, "an x-mcp-header is not reached through `properties` alone");
    }
  }
  for (const auto& [name, property] : object_at(schema, "properties")) {
    path.emplace_back(name);
    TRY(collect(object_or_empty(property), path, found));
    path.pop_back();
  }
  return {};
}

}  // namespace

void add_routing_headers(net::HttpHeaders& headers, std::string_view method, const json::object& params) {
  if (method.empty()) {
    return;
  }
  headers.push_back({"Mcp-Method", std::string(method)});
  if (method == "tools/call" || method == "prompts/get") {
    headers.push_back({"Mcp-Name", header_text(string_at(params, "name"))});
  } else if (method == "resources/read") {
    headers.push_back({"Mcp-Name", header_text(string_at(params, "uri"))});
  }
}

Result<std::vector<HeaderArgument>> header_arguments_of(const json::object& input_schema) {
  std::vector<std::string> path;
  std::vector<HeaderArgument> found;
  TRY(collect(input_schema, path, found));
  return found;
}

net::HttpHeaders argument_headers(const std::vector<HeaderArgument>& declared,
                                  const json::object& arguments) {
  net::HttpHeaders headers;
  for (const auto& [header, path] : declared) {
    const json::object* parent = &arguments;
    for (std::size_t step = 0; step + 1 < path.size(); ++step) {
      parent = &object_at(*parent, path[step]);
    }
    const json::value* value = parent->if_contains(path.back());
    if (value == nullptr || value->is_null()) {
      continue;
    }
    const auto integer = integer_at(*parent, path.back());
    if (value->is_string()) {
      headers.push_back({header, header_text(value->get_string())});
    } else {
      headers.push_back({header, integer ? std::to_string(*integer) : dump(*value)});
    }
  }
  return headers;
}

}  // namespace engine::connectors::mcp
