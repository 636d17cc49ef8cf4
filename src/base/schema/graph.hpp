#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "base/schema/pattern.hpp"

namespace engine::schema {

struct Node;

struct Bounds {
  std::size_t min = 0;
  std::size_t max = SIZE_MAX;
};

struct NumberRules {
  const json::value* minimum = nullptr;
  const json::value* maximum = nullptr;
  const json::value* exclusive_minimum = nullptr;
  const json::value* exclusive_maximum = nullptr;
  const json::value* multiple_of = nullptr;
};

struct StringRules {
  Bounds length;
  const Pattern* pattern = nullptr;
};

struct ArrayRules {
  Bounds size;
  bool unique = false;
  std::vector<const Node*> prefix;
  const Node* rest = nullptr;
  const Node* contains = nullptr;
  Bounds contained{.min = 1};
};

struct ObjectRules {
  Bounds size;
  std::vector<std::string_view> required;
  std::map<std::string_view, const Node*> properties;
  std::vector<std::pair<const Pattern*, const Node*>> patterned;
  const Node* additional = nullptr;
  const Node* names = nullptr;
  /// A property, and one that must come with it.
  std::vector<std::pair<std::string_view, std::string_view>> companions;
  std::vector<std::pair<std::string_view, const Node*>> dependent;
};

/// `enum` or `const`.
struct Choice {
  std::set<std::string> canonical_forms;
  /// The allowed values, as an error message lists them.
  std::string listed;
};

/// One schema or subschema. A null pointer is a keyword that is absent.
struct Node {
  /// The schema `false`.
  bool forbids = false;
  /// It has a reference that cannot be followed.
  bool incomplete = false;
  std::vector<std::string_view> types;
  std::vector<Choice> choices;
  NumberRules number;
  StringRules string;
  ArrayRules array;
  ObjectRules object;

  const Node* reference = nullptr;
  std::vector<const Node*> all_of;
  std::vector<const Node*> any_of;
  std::vector<const Node*> one_of;
  const Node* negated = nullptr;
  const Node* condition = nullptr;
  const Node* then = nullptr;
  const Node* otherwise = nullptr;
  const Node* unevaluated_items = nullptr;
  const Node* unevaluated_properties = nullptr;

  const json::value* source = nullptr;
};

/// Nodes point at each other, at the patterns and into the source. The first is the root.
struct Graph {
  json::value source;
  std::deque<Node> nodes;
  std::map<std::string_view, Pattern> patterns;
  std::vector<std::string> unchecked;
};

}  // namespace engine::schema
