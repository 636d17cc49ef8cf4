#pragma once

#include <string>
#include <variant>
#include <vector>

#include "base/fields.hpp"
#include "base/files.hpp"
#include "types/tool_definition.hpp"

namespace engine::catalog {

namespace implementation {

/// Runs nothing: the client reads the call's input from the stream.
struct None {};
struct Platform {
  std::string tool;
};
struct Skill {
  std::string name;
};
struct Mcp {
  std::string server;
  std::string action;
};
struct Command {
  std::vector<std::string> arguments;
  /// The folders of the catalog files that the arguments name.
  std::vector<fs::path> read_paths;
};
struct Http {
  /// `{name}` in its path stands for that member of the input.
  std::string url;
  std::string method;
  /// Each is a string, in which `${NAME}` stands for a stored secret.
  json::object headers;
};
struct Client {};

}  // namespace implementation

using Implementation =
    std::variant<implementation::None, implementation::Platform, implementation::Skill, implementation::Mcp,
                 implementation::Command, implementation::Http, implementation::Client>;

/// A tool from a file of the catalog, or from `PUT /tools/{name}`.
struct CustomTool {
  ToolDefinition definition;
  bool requires_permission = false;
  Implementation implementation;
};

/// Reads the member `headers`, an object of strings that can be sent over HTTP.
json::object read_headers(Fields& fields);

/// Checks all but whether a skill or a connector that it refers to exists. An error names the field.
Result<CustomTool> parse_custom_tool(const json::value& document);

/// The error for a tool that refers to a skill which does not exist.
std::unexpected<Error> unknown_skill(const implementation::Skill& skill);

/// Writes the form that `parse_custom_tool` reads.
json::object to_json(const CustomTool& tool);

}  // namespace engine::catalog
