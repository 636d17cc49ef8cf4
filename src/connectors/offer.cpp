#include "connectors/offer.hpp"

#include <map>

#include "base/described_json.hpp"
#include "base/log.hpp"
#include "base/schema/schema.hpp"
#include "base/text.hpp"
#include "connectors/mcp/request_headers.hpp"
#include "connectors/server_entry.hpp"
#include "security/unicode.hpp"

namespace engine::connectors {

namespace {

constexpr std::size_t max_name_bytes = 256;
constexpr std::size_t max_description_bytes = 8192;
constexpr std::size_t max_schema_bytes = 262144;

void strip_descriptions(json::value& schema) {
  if (json::array* array = schema.if_array()) {
    std::ranges::for_each(*array, strip_descriptions);
  } else if (json::object* object = schema.if_object()) {
    for (auto& member : *object) {
      json::value& value = member.value();
      if (value.is_string() && (member.key() == "description" || member.key() == "title")) {
        value = security::strip_invisible(value.get_string());
      }
      strip_descriptions(value);
    }
  }
}

Result<RemoteTool> read_tool(const json::object& listed, bool uses_headers) {
  const std::string name(string_at(listed, "name"));
  if (name.empty() || name.size() > max_name_bytes || security::escape_invisible(name) != name ||
      name.contains('\n')) {
    return fail(ErrorCode::validation_failed, "its name is empty, too long or not printable");
  }
  json::value schema = object_at(listed, "inputSchema");
  strip_descriptions(schema);
  json::object& input_schema = schema.get_object();
  input_schema.emplace("type", "object");
  if (string_at(input_schema, "type") != "object" || dump(input_schema).size() > max_schema_bytes) {
    return fail(ErrorCode::validation_failed,
                "its input schema is not of an object, or is larger than 256 KiB");
  }
  if (const auto headers = mcp::header_arguments_of(input_schema); uses_headers && !headers) {
    return std::unexpected(headers.error());
  }
  std::string description(string_at(listed, listed.contains("description") ? "description" : "title"));
  if (!Schema::compile(schema)) {
    // A provider would refuse every request that holds it. The server can still check the arguments.
    description += "\n\nIts arguments, as the server describes them: " + dump(input_schema);
    input_schema = {{"type", "object"}};
  }
  return RemoteTool{.name = name,
                    .description = security::strip_invisible(head_of(description, max_description_bytes)),
                    .input_schema = std::move(input_schema),
                    .output_schema = object_at(listed, "outputSchema"),
                    .read_only = flag_at(object_at(listed, "annotations"), "readOnlyHint")};
}

}  // namespace

std::vector<RemoteTool> usable_tools(std::string_view server, const json::array& listed, bool uses_headers) {
  std::map<std::string, RemoteTool> by_name;
  for (const json::value& value : listed) {
    if (auto tool = read_tool(object_or_empty(value), uses_headers)) {
      by_name.emplace(tool->name, *tool);
    } else {
      log::warning("connectors", "a tool is left out",
                   {.extra = {{"server", server},
                              {"tool", mcp::excerpt_of(string_at(object_or_empty(value), "name"))},
                              {"cause", tool.error().message}}});
    }
  }
  std::vector<RemoteTool> tools;
  tools.reserve(by_name.size());
  for (auto& [name, tool] : by_name) {
    tools.push_back(std::move(tool));
  }
  return tools;
}

std::string usable_instructions(std::string_view given) {
  const std::string_view text = trim(given);
  return security::strip_invisible(head_of(text, max_description_bytes)) +
         (text.size() > max_description_bytes ? "\n[The rest is cut.]" : "");
}

BOOST_DESCRIBE_STRUCT(RemoteTool, (), (name, description, input_schema, output_schema, read_only))
BOOST_DESCRIBE_STRUCT(Offer, (),
                      (transport, protocol_version, has_resources, has_prompts, instructions, tools))

json::object to_json(const Offer& offer) {
  return as_json(offer);
}

Offer offer_from(const json::object& stored) {
  return from_json<Offer>(stored);
}

}  // namespace engine::connectors
