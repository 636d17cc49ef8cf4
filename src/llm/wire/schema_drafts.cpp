#include <set>

#include "llm/wire/schema_walk.hpp"
#include "llm/wire/schemas.hpp"

namespace engine::llm {
namespace {

constexpr auto type_names =
    std::to_array<std::string_view>({"string", "number", "integer", "boolean", "object", "array", "null"});
constexpr auto obsolete =
    std::to_array<std::string_view>({"$schema", "id", "dependencies", "additionalItems"});
constexpr auto text_keywords =
    std::to_array<std::string_view>({"title", "description", "pattern", "format", "$ref", "$comment"});
constexpr auto list_keywords = std::to_array<std::string_view>(
    {"required", "enum", "examples", "allOf", "anyOf", "oneOf", "prefixItems"});
constexpr auto map_keywords =
    std::to_array<std::string_view>({"properties", "patternProperties", "$defs", "definitions"});
constexpr auto number_keywords = std::to_array<std::string_view>(
    {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength",
     "minItems", "maxItems", "minProperties", "maxProperties"});

bool is_type(const json::value& name) {
  return name.is_string() && is_among(type_names, name.get_string());
}

bool is_valid(std::string_view keyword, const json::value& value) {
  if (keyword == "type") {
    return value.is_array() ? !value.get_array().empty() && std::ranges::all_of(value.get_array(), is_type)
                            : is_type(value);
  }
  if (keyword == "$id") {
    return value.is_string() && !std::string_view(value.get_string()).contains('#');
  }
  if (is_among(text_keywords, keyword)) {
    return value.is_string();
  }
  if (is_among(list_keywords, keyword)) {
    return value.is_array() && (!value.get_array().empty() || keyword == "required");
  }
  if (is_among(map_keywords, keyword)) {
    return value.is_object();
  }
  if (is_among(number_keywords, keyword)) {
    return value.is_number();
  }
  return !is_among(obsolete, keyword) && (!value.is_null() || keyword == "default" || keyword == "const");
}

/// In draft 4, `exclusiveMinimum` is a flag on `minimum`.
void upgrade_bound(json::object& schema, std::string_view bound, std::string_view exclusive) {
  if (flag_at(schema, exclusive) && schema.contains(bound)) {
    schema.at(exclusive) = schema.at(bound);
    schema.erase(bound);
  }
}

void drop_repeated_names(json::object& schema) {
  const json::array& given = array_at(schema, "required");
  std::set<std::string_view> seen;
  json::array required;
  for (const json::value& name : given) {
    if (name.is_string() && seen.emplace(name.get_string()).second) {
      required.push_back(name);
    }
  }
  if (required.size() != given.size()) {
    schema["required"] = std::move(required);
  }
}

}  // namespace

void upgrade_draft(json::object& schema) {
  upgrade_bound(schema, "minimum", "exclusiveMinimum");
  upgrade_bound(schema, "maximum", "exclusiveMaximum");
  drop_repeated_names(schema);
  if (const json::value* items = schema.if_contains("items"); items != nullptr && items->is_array()) {
    json::array tuple = items->get_array();
    schema["prefixItems"] = std::move(tuple);
    schema.at("items") = object_at(schema, "additionalItems");
  }
  const auto is_kept = [](const auto& member) { return is_valid(member.key(), member.value()); };
  if (std::ranges::all_of(schema, is_kept)) {
    return;
  }
  json::object kept;
  for (auto& member : schema) {
    if (is_kept(member)) {
      kept[member.key()] = std::move(member.value());
    }
  }
  schema = std::move(kept);
}

}  // namespace engine::llm
