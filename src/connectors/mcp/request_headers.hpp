#pragma once

// The modern revision repeats parts of a request in HTTP headers, for gateways to route on.

#include <string>
#include <vector>

#include "base/json.hpp"
#include "net/http_message.hpp"

namespace engine::connectors::mcp {

/// Mcp-Method and, where the method has one, Mcp-Name.
void add_routing_headers(net::HttpHeaders& headers, std::string_view method, const json::object& params);

/// An argument whose schema has `x-mcp-header`.
struct HeaderArgument {
  std::string header;
  /// The property names that lead to it.
  std::vector<std::string> path;
};

/// Fails if any `x-mcp-header` in the schema breaks the rules; such a tool must not be offered.
Result<std::vector<HeaderArgument>> header_arguments_of(const json::object& input_schema);

/// The Mcp-Param headers of one call.
net::HttpHeaders argument_headers(const std::vector<HeaderArgument>& declared, const json::object& arguments);

}  // namespace engine::connectors::mcp
