#include "catalog/custom_tool.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/overloaded.hpp"
#include "base/schema/schema.hpp"
#include "catalog/builtin_names.hpp"
#include "catalog/skill.hpp"
#include "catalog/spelling.hpp"
#include "net/http_message.hpp"
#include "net/url.hpp"

namespace engine::catalog {
namespace {

std::string read_name(Fields& fields) {
  static const RE2 valid_name("[A-Za-z_][A-Za-z0-9_.-]{0,63}");
  std::string name = fields.required_string("name");
  if (!RE2::FullMatch(name, valid_name)) {
    fields.reject("name",
                  "must be up to 64 letters, digits, `_`, `-` and `.`, and start with a letter or `_`");
  } else if (name.starts_with(skill_tool_name(""))) {
    fields.reject("name", "must not start with `skill.`, which is for skills");
  } else if (is_builtin_tool(name)) {
    fields.reject("name", fmt::format("must not be {}, which is a built-in tool", name));
  }
  return name;
}

json::object read_input_schema(Fields& fields) {
  const json::object* given = fields.object("input_schema");
  if (given == nullptr) {
    fields.reject("input_schema", "is required", ErrorCode::invalid_request);
    return {};
  }
  json::object schema = *given;
  schema.emplace("type", "object");
  if (const auto compiled = Schema::compile(schema); !compiled) {
    fields.reject("input_schema", "is not a usable schema: " + compiled.error().message);
  } else if (string_at(schema, "type") != "object") {
    fields.reject("input_schema.type", "must be \"object\"");
  }
  return schema;
}

implementation::Platform read_platform(Fields& fields) {
  std::string tool = fields.required_string("ref");
  if (!is_platform_tool(tool)) {
    fields.reject("ref", fmt::format("must be one of: {}", fmt::join(platform_tool_names, ", ")));
  }
  return {std::move(tool)};
}

implementation::Mcp read_mcp(Fields& fields) {
  if (fields.object("ref") == nullptr) {
    fields.reject("ref", "is required, with `server` and `action`", ErrorCode::invalid_request);
    return {};
  }
  Fields ref(*fields.find("ref"), fields.path_of("ref"));
  implementation::Mcp mcp{ref.required_string("server"), ref.required_string("action")};
  fields.adopt(ref);
  return mcp;
}

implementation::Command read_command(Fields& fields) {
  auto arguments = fields.strings("ref").value_or(std::vector<std::string>());
  const auto holds_nul = [](const std::string& argument) { return argument.contains('\0'); };
  if (arguments.empty() || arguments.front().empty() || std::ranges::any_of(arguments, holds_nul)) {
    fields.reject("ref", "must list a program and its arguments, with no NUL character");
  }
  return {.arguments = std::move(arguments)};
}

implementation::Http read_http(Fields& fields) {
  if (fields.object("ref") == nullptr) {
    fields.reject("ref", "is required, with `url`", ErrorCode::invalid_request);
    return {};
  }
  Fields ref(*fields.find("ref"), fields.path_of("ref"));
  implementation::Http http{ref.required_string("url"),
                            ref.one_of("method", {"GET", "POST", "PUT", "PATCH", "DELETE"}).value_or("POST"),
                            read_headers(ref)};
  const auto url = net::Url::parse_web(http.url);
  if (!url || url->host.contains('{') || http.url.contains("${")) {
    ref.reject("url", "must be an http or https URL with a fixed host, and with no password or secret");
  }
  fields.adopt(ref);
  return http;
}

Implementation read_kind(Fields& fields) {
  fields.required_string("kind");
  const auto kind = fields.one_of("kind", {"platform", "skill", "mcp", "command", "http", "client"});
  if (kind == "platform") {
    return read_platform(fields);
  }
  if (kind == "skill") {
    return implementation::Skill{fields.required_string("ref")};
  }
  if (kind == "mcp") {
    return read_mcp(fields);
  }
  if (kind == "command") {
    return read_command(fields);
  }
  if (kind == "http") {
    return read_http(fields);
  }
  return implementation::Client();
}

Implementation read_implementation(Fields& tool) {
  const json::value* given = tool.find("implementation");
  if (given == nullptr) {
    return implementation::None();
  }
  Fields fields(*given, "implementation");
  Implementation implementation = read_kind(fields);
  tool.adopt(fields);
  return implementation;
}

json::value to_json(const Implementation& how) {
  const auto of_kind = [](std::string_view kind, json::value ref) {
    return json::value{{"kind", kind}, {"ref", std::move(ref)}};
  };
  return std::visit(
      Overloaded{
          [](const implementation::None&) { return json::value(); },
          [&](const implementation::Platform& platform) {
            return of_kind("platform", json::value(platform.tool));
          },
          [&](const implementation::Skill& skill) { return of_kind("skill", json::value(skill.name)); },
          [&](const implementation::Mcp& mcp) {
            return of_kind("mcp", {{"server", mcp.server}, {"action", mcp.action}});
          },
          [&](const implementation::Command& command) {
            return of_kind("command", json::value_from(command.arguments));
          },
          [&](const implementation::Http& http) {
            return of_kind("http", {{"url", http.url}, {"method", http.method}, {"headers", http.headers}});
          },
          [](const implementation::Client&) { return json::value(json::object{{"kind", "client"}}); }},
      how);
}

}  // namespace

json::object read_headers(Fields& fields) {
  const json::object* given = fields.object("headers");
  json::object headers = given != nullptr ? *given : json::object();
  for (const auto& header : headers) {
    const auto problem = header.value().is_string()
                             ? net::problem_with({header.key(), std::string(header.value().get_string())})
                             : "each value must be a string";
    if (problem) {
      fields.reject("headers", "cannot be sent: " + *problem);
    }
  }
  return headers;
}

Result<CustomTool> parse_custom_tool(const json::value& document) {
  Fields fields(document);
  reject_misspellings(fields, document,
                      {"name", "description", "input_schema", "requires_permission", "implementation"});
  return fields.result(CustomTool{
      .definition = {read_name(fields), fields.required_string("description"), read_input_schema(fields)},
      .requires_permission = fields.flag("requires_permission").value_or(false),
      .implementation = read_implementation(fields)});
}

std::unexpected<Error> unknown_skill(const implementation::Skill& skill) {
  return fail(ErrorCode::validation_failed,
              fmt::format("`implementation.ref` names the skill {}, which does not exist",
                          dump(json::value(skill.name))),
              {{"field", "implementation.ref"}});
}

json::object to_json(const CustomTool& tool) {
  return {{"name", tool.definition.name},
          {"description", tool.definition.description},
          {"input_schema", tool.definition.input_schema},
          {"requires_permission", tool.requires_permission},
          {"implementation", to_json(tool.implementation)}};
}

}  // namespace engine::catalog
