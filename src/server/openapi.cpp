#include <algorithm>
#include <cctype>
#include <set>

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include "base/embedded.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "base/worker_pool.hpp"
#include "server/routes/routes.hpp"

namespace engine::server {
namespace {

/// The document's skeleton. It also explains the shorthand that is expanded here.
constexpr std::string_view skeleton_file = "openapi/document.yaml";
constexpr std::string_view schemas_path = "#/components/schemas/";

json::object& member_object(json::object& parent, std::string_view name) {
  return parent.emplace(name, json::object()).first->value().as_object();
}

/// Removes a member and returns it, or null.
json::value take(json::object& object, std::string_view name) {
  json::value member = std::move(object[name]);
  object.stable_erase(name);
  return member;
}

void derive_required(json::object& schema) {
  json::object properties;
  json::array required;
  for (const auto& property : object_at(schema, "properties")) {
    std::string_view name = property.key();
    if (name.ends_with('?')) {
      name.remove_suffix(1);
    } else {
      required.emplace_back(name);
    }
    properties[name] = property.value();
  }
  schema["properties"] = std::move(properties);
  if (!required.empty()) {
    schema["required"] = std::move(required);
  }
}

std::string path_of_schema(std::string_view name) {
  return fmt::format("{}{}", schemas_path, name);
}

json::value json_from(const YAML::Node& node) {
  if (node.IsScalar()) {
    const bool is_quoted = node.Tag() == "!";
    const json::value text(node.Scalar());
    return is_quoted ? text : parse_json(node.Scalar()).value_or(text);
  }
  if (node.IsSequence()) {
    json::array items;
    for (const auto& item : node) {
      items.push_back(json_from(item));
    }
    return items;
  }
  if (!node.IsMap()) {
    return nullptr;
  }
  json::object members;
  for (const auto& member : node) {
    members[member.first.Scalar()] = json_from(member.second);
  }
  if (members.contains("$ref")) {
    members["$ref"] = path_of_schema(string_at(members, "$ref"));
  }
  if (members.contains("properties")) {
    derive_required(members);
  }
  return members;
}

json::object read_yaml(std::string_view text) {
  return json_from(YAML::Load(std::string(text))).as_object();
}

json::object json_content(json::value schema) {
  return {{"application/json", json::object{{"schema", std::move(schema)}}}};
}

/// Moves an object's schema among the named ones, so that generated code has a good name for it.
json::value named(json::value schema, std::string name, json::object& schemas) {
  if (!schema.as_object().contains("properties") && !schema.as_object().contains("allOf")) {
    return schema;
  }
  name.front() = static_cast<char>(std::toupper(name.front()));
  schemas[name] = std::move(schema);
  return json::object{{"$ref", path_of_schema(name)}};
}

/// OpenAPI 3.1 cannot say that a schema is for each event. A client that does not split the stream gets text.
void allow_whole_stream(json::object& responses) {
  boost::system::error_code missing;
  json::value* success = responses.if_contains("200");
  json::value* schema =
      success != nullptr ? success->find_pointer("/content/text~1event-stream/schema", missing) : nullptr;
  if (schema != nullptr) {
    const json::object whole{{"type", "string"}, {"description", "The whole stream, as text."}};
    *schema = json::object{{"anyOf", json::array{*schema, whole}}};
  }
}

/// Adds the members and the constraints of `part` to `whole`, over any that it has.
void merge_schema(json::object& whole, const json::object& part) {
  for (const auto& [keyword, value] : part) {
    if (keyword == "properties") {
      for (const auto& [name, member] : value.as_object()) {
        member_object(whole, "properties")[name] = member;
      }
    } else if (keyword == "required") {
      json::array& required = whole.emplace(keyword, json::array()).first->value().as_array();
      for (const json::value& name : value.as_array()) {
        if (std::ranges::find(required, name) == required.end()) {
          required.push_back(name);
        }
      }
    } else {
      whole[keyword] = value;
    }
  }
}

/// Writes each `allOf` out as one object, since generators lose members of such schemas, often in silence.
/// The names of the schemas that were merged into others go to `bases`.
void flatten(json::value& value, const json::object& schemas, std::set<std::string>& bases) {
  if (json::array* items = value.if_array()) {
    for (json::value& item : *items) {
      flatten(item, schemas, bases);
    }
  }
  json::object* schema = value.if_object();
  if (schema == nullptr) {
    return;
  }
  for (auto& member : *schema) {
    flatten(member.value(), schemas, bases);
  }
  if (!schema->contains("allOf")) {
    return;
  }
  json::value parts = take(*schema, "allOf");
  json::object whole;
  for (json::value& part : parts.as_array()) {
    if (const std::string_view path = string_at(part.as_object(), "$ref"); !path.empty()) {
      const std::string name(path.substr(schemas_path.size()));
      bases.insert(name);
      part = schemas.at(name);
      flatten(part, schemas, bases);
    }
    take(part.as_object(), "description");
    take(part.as_object(), "examples");
    merge_schema(whole, part.as_object());
  }
  merge_schema(whole, *schema);
  value = std::move(whole);
}

json::object flattened(json::value document) {
  const json::object written = document.at_pointer("/components/schemas").as_object();
  std::set<std::string> bases;
  flatten(document, written, bases);
  const std::string text = dump(document);
  for (const std::string& name : bases) {
    if (!text.contains(path_of_schema(name) + '"')) {
      document.at_pointer("/components/schemas").as_object().stable_erase(name);
    }
  }
  return std::move(document.as_object());
}

json::object common_errors(const Route& route, const json::object& operation) {
  json::object errors{{"400", "The request is malformed, or lacks a required field."},
                      {"431", "The headers are larger than 64 KiB."},
                      {"500", "A fault of the Engine's own."},
                      {"503", "The Engine is draining, has no free slot, or cannot write."}};
  if (route.needs_key) {
    errors["401"] = "The key is missing, wrong or rotated out, or the token has ended.";
    errors["403"] = "The request has a token that does not allow it.";
  }
  if (operation.contains("requestBody")) {
    errors["413"] = "The body, or a part of it, is too large.";
  }
  if (operation.contains("requestBody") || operation.contains("parameters")) {
    errors["422"] = "A field has the wrong type or range, or the request cannot work.";
  }
  return errors;
}

json::object describe(const Route& route, json::object operation, json::object& schemas) {
  const std::string name(string_at(operation, "operationId"));
  if (json::value schema = take(operation, "body"); !schema.is_null()) {
    schema = named(std::move(schema), name + "Request", schemas);
    operation["requestBody"] = {{"required", true}, {"content", json_content(std::move(schema))}};
  }
  if (!route.needs_key) {
    operation["security"] = json::array();
  }
  const json::value returned = take(operation, "returns");
  const json::value own_errors = take(operation, "errors");
  const json::object usual_errors = common_errors(route, operation);
  json::object& responses = member_object(operation, "responses");
  if (!returned.is_null()) {
    responses["200"] = {{"description", "Success."},
                        {"content", json_content(named(returned, name + "Response", schemas))}};
  }
  allow_whole_stream(responses);
  for (const json::object* errors : {&object_or_empty(own_errors), &usual_errors}) {
    for (const auto& [status, cause] : *errors) {
      responses.emplace(status,
                        json::object{{"$ref", "#/components/responses/Error"}, {"description", cause}});
    }
  }
  return operation;
}

json::object document_of(const Routes& routes) {
  json::object document = read_yaml(embedded_file(skeleton_file));
  member_object(document, "info")["version"] = engine_version();
  json::object& schemas = member_object(member_object(document, "components"), "schemas");
  json::object operations;
  for (const auto& [path, text] : embedded_files()) {
    if (!path.starts_with("openapi/") || path == skeleton_file) {
      continue;
    }
    json::object file = read_yaml(text);
    for (auto& [name, operation] : member_object(file, "operations")) {
      operation.as_object()["tags"].emplace_array().emplace_back(fs::path(path).stem().string());
      operations[name] = std::move(operation);
    }
    for (auto& [name, schema] : member_object(file, "schemas")) {
      schemas[name] = std::move(schema);
    }
  }
  json::object paths;
  for (const Route& route : routes) {
    const json::object& written = object_at(operations, fmt::format("{} {}", route.method, route.path));
    member_object(paths, route.path)[ascii_lower(route.method)] = describe(route, written, schemas);
  }
  document["paths"] = std::move(paths);
  return flattened(std::move(document));
}

Async<Result<Response>> get_document(const Routes& routes, WorkerPool& workers, Request& /*request*/) {
  co_return co_await workers.run([&] { return json_response(document_of(routes)); });
}

}  // namespace

void add_openapi_route(Routes& routes, WorkerPool& workers) {
  routes.push_back({"GET", "/openapi.json", nullptr});
  Routes listed;
  for (const Route& route : routes) {
    listed.push_back({.method = route.method, .path = route.path, .needs_key = route.needs_key});
  }
  routes.back().handler = std::bind_front(get_document, std::move(listed), std::ref(workers));
}

}  // namespace engine::server
