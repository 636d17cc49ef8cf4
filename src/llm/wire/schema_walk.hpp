#pragma once

// Helpers that traverse a JSON Schema, for the code that adapts one to a provider.

#include <algorithm>
#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "base/json.hpp"

namespace engine::llm {

using Keywords = std::span<const std::string_view>;

inline constexpr auto combinators = std::to_array<std::string_view>({"allOf", "anyOf", "oneOf"});

inline bool is_among(Keywords keywords, std::string_view key) {
  return std::ranges::find(keywords, key) != keywords.end();
}

/// The schemas directly inside `schema`. `Object` is json::object, const or not.
template <class Object>
std::vector<Object*> children_of(Object& schema) {
  constexpr auto by_name = std::to_array<std::string_view>(
      {"properties", "$defs", "definitions", "patternProperties", "dependentSchemas"});
  constexpr auto in_place = std::to_array<std::string_view>(
      {"items", "prefixItems", "additionalItems", "additionalProperties", "allOf", "anyOf", "oneOf", "not",
       "if", "then", "else", "contains", "propertyNames", "unevaluatedItems", "unevaluatedProperties"});
  std::vector<Object*> children;
  const auto add = [&](auto& value) {
    if (value.is_object()) {
      children.push_back(&value.get_object());
    }
  };
  for (auto& member : schema) {
    auto& value = member.value();
    if (value.is_object() && is_among(by_name, member.key())) {
      std::ranges::for_each(value.get_object(), [&](auto& named) { add(named.value()); });
    } else if (value.is_array() && is_among(in_place, member.key())) {
      std::ranges::for_each(value.get_array(), add);
    } else if (value.is_object() && is_among(in_place, member.key())) {
      add(value);
    }
  }
  return children;
}

/// What `schema` refers to within `root`, if anything.
const json::value* target_of(const json::object& schema, const json::value& root);

/// `schemas`, and every schema that their references and combinators lead to, each once.
std::vector<const json::object*> parts_of(const std::vector<const json::value*>& schemas,
                                          const json::value& root);

}  // namespace engine::llm
