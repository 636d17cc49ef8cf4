#pragma once

#include <expected>
#include <memory>
#include <string>

#include "tools/tool.hpp"

namespace engine::agent {

inline constexpr std::string_view output_tool_name = "submit_output";

/// For a provider that cannot hold a reply to `schema` itself: a tool whose input is the final answer.
std::shared_ptr<tools::Tool> make_output_tool(const json::object& schema);

/// The answer in a call to that tool.
json::value submitted_output(const json::object& schema, const ToolCall& call);

/// The answer in a reply's text, or what is wrong with it.
std::expected<json::value, std::string> parse_output(const json::object& schema, std::string_view text);

}  // namespace engine::agent
