#include "agent/structured_output.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/off_loop.hpp"
#include "base/text.hpp"

namespace engine::agent {
namespace {

constexpr std::string_view wrapper_member = "output";

/// A tool's input is a plain object, so any other answer travels as a member of one.
bool needs_wrapper(const json::object& schema) {
  return string_at(schema, "type") != "object" || schema.contains("anyOf") || schema.contains("oneOf") ||
         schema.contains("allOf");
}

/// Points the references within a schema at where it now stands in the wrapper.
void relocate_references(json::value& node) {
  if (auto* items = node.if_array()) {
    std::ranges::for_each(*items, relocate_references);
  } else if (auto* members = node.if_object()) {
    if (const std::string_view target = string_at(*members, "$ref");
        target == "#" || target.starts_with("#/")) {
      (*members)["$ref"] = fmt::format("#/properties/{}{}", wrapper_member, target.substr(1));
    }
    for (auto& member : *members) {
      relocate_references(member.value());
    }
  }
}

json::object input_schema_for(json::object schema) {
  if (!needs_wrapper(schema)) {
    return schema;
  }
  schema.erase("$id");
  json::value inner = std::move(schema);
  relocate_references(inner);
  return {{"type", "object"},
          {"properties", json::object{{wrapper_member, std::move(inner)}}},
          {"required", json::array{wrapper_member}}};
}

class OutputTool : public tools::ReplayableTool {
 public:
  explicit OutputTool(const json::object& schema)
      : ReplayableTool(
            {std::string(output_tool_name),
             "Gives your final answer, which a program reads. You must end your work with one call to this "
             "tool, not with a message.",
             input_schema_for(schema)},
            {.takes_payload = true}) {}

  Async<ToolOutput> run(json::object input, tools::CallContext /*context*/) override {
    co_await off_loop(bounded_size(input), [&] { input.clear(); });
    co_return ToolOutput{.text = "The answer was accepted."};
  }
};

std::string_view without_code_fence(std::string_view text) {
  constexpr std::string_view fence = "```";
  text = trim(text);
  const auto first_line_end = text.find('\n');
  if (!text.starts_with(fence) || !text.ends_with(fence) || first_line_end == std::string_view::npos) {
    return text;
  }
  text.remove_suffix(fence.size());
  return text.substr(first_line_end);
}

}  // namespace

std::shared_ptr<tools::Tool> make_output_tool(const json::object& schema) {
  return std::make_shared<OutputTool>(schema);
}

json::value submitted_output(const json::object& schema, const ToolCall& call) {
  return needs_wrapper(schema) ? call.input.at(wrapper_member) : call.input;
}

std::expected<json::value, std::string> parse_output(const json::object& schema, std::string_view text) {
  auto output = parse_json(without_code_fence(text));
  if (!output) {
    return std::unexpected(output.error().message);
  }
  if (const auto violations = Schema::compile(schema).value().violations(*output); !violations.empty()) {
    return std::unexpected(fmt::to_string(fmt::join(violations, "; ")));
  }
  return std::move(*output);
}

}  // namespace engine::agent
