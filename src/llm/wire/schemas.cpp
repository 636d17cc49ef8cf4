#include "llm/wire/schemas.hpp"

#include <fmt/format.h>

#include "base/regex.hpp"
#include "llm/wire/property_names.hpp"
#include "llm/wire/schema_walk.hpp"

namespace engine::llm {
namespace {

/// What the strict modes of both Anthropic and OpenAI take. References are left out, since they may recurse.
constexpr auto strict_keywords =
    std::to_array<std::string_view>({"type", "title", "description", "enum", "const", "items", "anyOf",
                                     "properties", "additionalProperties", "required"});
constexpr auto refused_at_root =
    std::to_array<std::string_view>({"$schema", "$ref", "allOf", "anyOf", "oneOf", "not", "enum", "const"});

/// What Anthropic can compile into a grammar, counted over a whole output schema.
constexpr std::size_t max_optional_members = 24;
constexpr std::size_t max_unions = 16;

/// Lookarounds, named groups, back-references and Unicode classes, each of which some provider's checker
/// lacks.
const LazyRE2 unportable_syntax{.pattern_ = R"(\(\?[=!<>P]|\\[1-9kpP]|\\u\{)"};

/// Keeps the list flat, since a union may have any number of branches.
void add_alternative(json::value& known, const json::value& other) {
  if (const json::object& schema = object_or_empty(known);
      schema.size() != 1 || array_at(schema, "anyOf").empty()) {
    known = json::object{{"anyOf", json::array(1, known)}};
  }
  known.at("anyOf").get_array().push_back(other);
}

/// The properties of `root`, and of every schema that its references and combinators lead to.
json::object properties_of(const json::value& root) {
  json::object properties;
  for (const json::object* part : parts_of({&root}, root)) {
    for (const auto& property : object_at(*part, "properties")) {
      const auto [known, is_new] = properties.emplace(property.key(), property.value());
      if (!is_new && known->value() != property.value()) {
        add_alternative(known->value(), property.value());
      }
    }
  }
  return properties;
}

/// Providers take only a plain object as the root.
json::object with_plain_root(json::object schema) {
  const auto is_present = [&](std::string_view keyword) { return schema.contains(keyword); };
  if (string_at(schema, "type") == "object" && !object_at(schema, "properties").empty() &&
      std::ranges::none_of(refused_at_root, is_present)) {
    return schema;
  }
  json::value root = std::move(schema);
  json::object properties = properties_of(root);
  json::object& plain = root.get_object();
  if (const json::value* target = target_of(plain, root)) {
    if (json::array required = array_at(object_or_empty(*target), "required"); !required.empty()) {
      plain.emplace("required", std::move(required));
    }
  }
  for (const std::string_view keyword : refused_at_root) {
    plain.erase(keyword);
  }
  plain["type"] = "object";
  plain["properties"] = std::move(properties);
  return std::move(plain);
}

bool is_portable_pattern(std::string_view pattern) {
  return !RE2::PartialMatch(for_re2(pattern), *unportable_syntax);
}

/// The model still reads such a pattern in the description.
void drop_unportable_patterns(json::object& schema) {
  if (const std::string pattern(string_at(schema, "pattern"));
      !pattern.empty() && !is_portable_pattern(pattern)) {
    const std::string_view description = string_at(schema, "description");
    schema["description"] =
        fmt::format("{}{}Must match the pattern {}", description, description.empty() ? "" : " ", pattern);
    schema.erase("pattern");
  }
  const auto has_portable_key = [](const auto& member) { return is_portable_pattern(member.key()); };
  if (!std::ranges::all_of(object_at(schema, "patternProperties"), has_portable_key)) {
    schema.erase("patternProperties");
    // It would now forbid the members that the patterns allowed.
    schema.erase("additionalProperties");
  }
}

void make_portable(json::object& schema) {
  upgrade_draft(schema);
  drop_unportable_patterns(schema);
  const json::array& types = array_at(schema, "type");
  const bool is_list =
      string_at(schema, "type") == "array" || std::ranges::count(types, json::value("array")) > 0;
  if (is_list && object_at(schema, "items").empty()) {
    schema["items"] = json::object();
  }
  for (json::object* child : children_of(schema)) {
    make_portable(*child);
  }
}

bool is_closed(Wire wire, const json::object& schema) {
  const json::value* additional = schema.if_contains("additionalProperties");
  const bool requires_all = array_at(schema, "required").size() == object_at(schema, "properties").size();
  return additional != nullptr && *additional == false && (wire == Wire::anthropic || requires_all);
}

bool is_strict(Wire wire, const json::object& schema) {
  const json::value* type = schema.if_contains("type");
  if (type == nullptr) {
    return schema.contains("anyOf");
  }
  const std::string types = dump(*type);
  return (!types.contains("object") || is_closed(wire, schema)) &&
         (!types.contains("array") || schema.contains("items"));
}

bool keeps_to_subset(Wire wire, const json::object& schema) {
  const auto is_strict_keyword = [](const auto& member) { return is_among(strict_keywords, member.key()); };
  const bool is_allowed = wire == Wire::gemini
                              ? has_only_gemini_keywords(schema)
                              : std::ranges::all_of(schema, is_strict_keyword) && is_strict(wire, schema);
  return is_allowed && std::ranges::all_of(children_of(schema),
                                           [&](const auto* child) { return keeps_to_subset(wire, *child); });
}

struct Complexity {
  std::size_t optional_members = 0;
  std::size_t unions = 0;
};

void add_complexity(const json::object& schema, Complexity& total) {
  const json::array& required = array_at(schema, "required");
  for (const auto& property : object_at(schema, "properties")) {
    total.optional_members += std::ranges::count(required, json::value(property.key())) == 0 ? 1 : 0;
  }
  total.unions += schema.contains("anyOf") || array_at(schema, "type").size() > 1 ? 1 : 0;
  for (const json::object* child : children_of(schema)) {
    add_complexity(*child, total);
  }
}

bool is_simple_enough_for_anthropic(const json::object& schema) {
  Complexity total;
  add_complexity(schema, total);
  return total.optional_members <= max_optional_members && total.unions <= max_unions;
}

}  // namespace

json::object adapt_tool_schema(const Outgoing& outgoing, json::object schema) {
  if (outgoing.model.is_claude && has_unportable_property(schema)) {
    rename_properties(schema);
  }
  make_portable(schema);
  schema = with_plain_root(std::move(schema));
  if (outgoing.wire == Wire::gemini) {
    reduce_to_gemini_keywords(schema);
  }
  return schema;
}

const std::string& adapted_schema_text(const Outgoing& outgoing, const ToolDefinition& tool) {
  // These name all that `adapt_tool_schema` reads of `outgoing`.
  const std::string_view for_claude = outgoing.wire == Wire::gemini ? "claude in gemini" : "claude";
  const std::string_view for_others = outgoing.wire == Wire::gemini ? "gemini" : "portable";
  return tool.schema_texts.get(outgoing.model.is_claude ? for_claude : for_others,
                               [&] { return dump(adapt_tool_schema(outgoing, tool.input_schema)); });
}

bool can_enforce(Wire wire, const json::object& schema) {
  return string_at(schema, "type") == "object" && !schema.contains("anyOf") &&
         keeps_to_subset(wire, schema) && (wire != Wire::anthropic || is_simple_enough_for_anthropic(schema));
}

}  // namespace engine::llm
