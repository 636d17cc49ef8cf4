// Turns the JSON of a schema into the graph that the validator walks.

#include <algorithm>
#include <span>
#include <unordered_map>

#include <fmt/format.h>

#include "base/schema/graph.hpp"
#include "base/schema/references.hpp"
#include "base/schema/schema.hpp"
#include "base/schema/values.hpp"

namespace engine::schema {
namespace {

constexpr std::size_t max_nodes = 20'000;
constexpr std::size_t max_patterns = 256;

/// A value in the schema, or its absence.
struct Place {
  const json::value* value = nullptr;
  std::string pointer;
  std::string_view base;

  explicit operator bool() const { return value != nullptr; }

  [[nodiscard]] Place child(std::string_view name, const json::value& inner) const {
    return {.value = &inner, .pointer = fmt::format("{}/{}", pointer, shortened(name)), .base = base};
  }

  /// Null counts as absent, since servers write an empty list or map that way.
  Place operator[](std::string_view keyword) const {
    const auto* member = value->get_object().if_contains(keyword);
    return member == nullptr || member->is_null() ? Place{} : child(keyword, *member);
  }
};

Choice choice_of(std::span<const json::value> options) {
  constexpr std::size_t max_list = 400;
  Choice choice{.listed = options.size() == 1 ? "" : "one of "};
  for (const auto& option : options) {
    choice.listed += (choice.canonical_forms.empty() ? "" : ", ") + dump(option);
    choice.canonical_forms.insert(canonical_form(option));
  }
  choice.listed = options.empty() ? "no value at all" : shortened(choice.listed, max_list);
  return choice;
}

/// Reads on after a fault and keeps the first, so that the readers below need not pass errors up.
class Compiler {
 public:
  explicit Compiler(Graph& graph) : graph_(graph), references_(graph.source) {}

  std::optional<std::string> run() {
    schema({.value = &graph_.source, .pointer = "#", .base = References::default_base});
    while (!waiting_.empty()) {
      const Waiting next = std::move(waiting_.front());
      waiting_.pop_front();
      link(next);
    }
    return fault_;
  }

 private:
  struct Waiting {
    Node* node;
    Place place;
    std::string base;
  };

  void refuse(const Place& place, std::string_view cause) {
    if (!fault_) {
      fault_ = fmt::format("invalid schema at {}: {}", place.pointer, cause);
    }
  }

  /// Whether `place` is present and `fits`.
  template <class Test>
  bool expect(const Place& place, Test fits, std::string_view expected) {
    if (place && !std::invoke(fits, *place.value)) {
      refuse(place, fmt::format("expected {}, got {}", expected, describe(*place.value)));
      return false;
    }
    return static_cast<bool>(place);
  }

  void leave_unchecked(const Place& place, std::string_view reason) {
    graph_.unchecked.push_back(fmt::format("{}: {}", place.pointer, reason));
  }

  template <class Visit>
  void each_item(const Place& place, std::string_view expected, Visit visit) {
    if (expect(place, &json::value::is_array, expected)) {
      std::size_t index = 0;
      for (const auto& item : place.value->get_array()) {
        visit(place.child(std::to_string(index++), item));
      }
    }
  }

  template <class Visit>
  void each_member(const Place& place, Visit visit) {
    if (expect(place, &json::value::is_object, "an object")) {
      for (const auto& member : place.value->get_object()) {
        visit(std::string_view(member.key()), place.child(member.key(), member.value()));
      }
    }
  }

  const json::value* number(const Place& place) {
    return expect(place, &json::value::is_number, "a number") ? place.value : nullptr;
  }

  std::size_t count(const Place& place, std::size_t absent) {
    const auto is_count = [](const json::value& value) { return is_integer(value) && number_of(value) >= 0; };
    if (!expect(place, is_count, "an integer of 0 or more")) {
      return absent;
    }
    return static_cast<std::size_t>(std::min<long double>(number_of(*place.value), SIZE_MAX));
  }

  Bounds bounds(const Place& min, const Place& max) { return {count(min, 0), count(max, SIZE_MAX)}; }

  std::vector<std::string_view> names(const Place& place) {
    std::vector<std::string_view> list;
    each_item(place, "an array of property names", [&](const Place& item) {
      if (expect(item, &json::value::is_string, "a property name")) {
        list.emplace_back(item.value->get_string());
      }
    });
    return list;
  }

  const Pattern* pattern(std::string_view source, const Place& place) {
    auto known = graph_.patterns.find(source);
    if (known == graph_.patterns.end()) {
      auto compiled =
          graph_.patterns.size() < max_patterns ? Pattern::compile(source) : Pattern{.source = source};
      if (!compiled) {
        refuse(place, "not a regular expression: " + shortened(compiled.error().message));
        return nullptr;
      }
      known = graph_.patterns.emplace(source, std::move(*compiled)).first;
    }
    if (!known->second.regex) {
      leave_unchecked(place, "the pattern needs lookaround or a backreference, or is past a limit");
    }
    return &known->second;
  }

  std::vector<const Node*> schemas(const Place& place) {
    std::vector<const Node*> list;
    each_item(place, "an array of schemas", [&](const Place& item) { list.push_back(schema(item)); });
    return list;
  }

  std::vector<const Node*> branches(const Place& place) {
    auto list = schemas(place);
    if (place && list.empty()) {
      refuse(place, "expected at least one schema");
    }
    return list;
  }

  const Node* schema(Place place) {
    const auto is_schema = [](const json::value& value) { return value.is_object() || value.is_bool(); };
    if (fault_ || !expect(place, is_schema, "a schema (an object or a boolean)")) {
      return nullptr;
    }
    if (const auto known = compiled_.find(place.value); known != compiled_.end()) {
      return known->second;
    }
    if (graph_.nodes.size() == max_nodes || depth_ > max_json_depth) {
      refuse(place, fmt::format("more than {} subschemas or {} levels", max_nodes, max_json_depth));
      return nullptr;
    }
    Node& node = graph_.nodes.emplace_back();
    compiled_.emplace(place.value, &node);
    node.source = place.value;
    if (place.value->is_bool()) {
      node.forbids = !place.value->get_bool();
      return &node;
    }
    const std::string base = references_.enter(*place.value, std::string(place.base));
    place.base = base;
    ++depth_;
    read_type_and_choices(place, node);
    read_number_rules(place, node.number);
    read_string_rules(place, node.string);
    read_array_rules(place, node.array);
    read_object_rules(place, node.object);
    read_applicators(place, node);
    read_references(place, node);
    --depth_;
    return &node;
  }

  void read_type_and_choices(const Place& place, Node& node) {
    const auto add_type = [&](const Place& name) {
      const auto is_type = [](const json::value& value) {
        return value.is_string() && is_type_name(value.get_string());
      };
      if (expect(name, is_type, "one of string, number, integer, boolean, object, array, null")) {
        node.types.emplace_back(name.value->get_string());
      }
    };
    if (const Place type = place["type"]; type && type.value->is_array()) {
      each_item(type, "types", add_type);
    } else {
      add_type(type);
    }
    const json::object& keywords = place.value->get_object();
    if (!node.types.empty() && flag_at(keywords, "nullable")) {
      node.types.emplace_back("null");
    }
    if (const auto* constant = keywords.if_contains("const")) {
      node.choices.push_back(choice_of({constant, 1}));
    }
    if (expect(place["enum"], &json::value::is_array, "an array")) {
      node.choices.push_back(choice_of(array_at(keywords, "enum")));
    }
  }

  void read_number_rules(const Place& place, NumberRules& rules) {
    // Before draft 6, and in OpenAPI 3.0, a flag makes the plain limit exclusive.
    const auto exclusive = [&](const Place& limit, const json::value* plain) {
      if (limit && limit.value->is_bool()) {
        return limit.value->get_bool() ? plain : nullptr;
      }
      return number(limit);
    };
    rules.minimum = number(place["minimum"]);
    rules.maximum = number(place["maximum"]);
    rules.exclusive_minimum = exclusive(place["exclusiveMinimum"], rules.minimum);
    rules.exclusive_maximum = exclusive(place["exclusiveMaximum"], rules.maximum);
    const auto is_positive = [](const json::value& value) {
      return value.is_number() && number_of(value) > 0;
    };
    if (const Place divisor = place["multipleOf"]; expect(divisor, is_positive, "a number above 0")) {
      rules.multiple_of = divisor.value;
    }
  }

  void read_string_rules(const Place& place, StringRules& rules) {
    rules.length = bounds(place["minLength"], place["maxLength"]);
    if (const Place source = place["pattern"]; expect(source, &json::value::is_string, "a string")) {
      rules.pattern = pattern(source.value->get_string(), source);
    }
  }

  void read_array_rules(const Place& place, ArrayRules& rules) {
    rules.size = bounds(place["minItems"], place["maxItems"]);
    const Place unique = place["uniqueItems"];
    rules.unique = expect(unique, &json::value::is_bool, "a boolean") && unique.value->get_bool();
    const Place items = place["items"];
    const bool is_old_tuple = items && items.value->is_array();
    rules.prefix = schemas(is_old_tuple ? items : place["prefixItems"]);
    rules.rest = schema(is_old_tuple ? place["additionalItems"] : items);
    rules.contains = schema(place["contains"]);
    rules.contained = {count(place["minContains"], 1), count(place["maxContains"], SIZE_MAX)};
  }

  void read_object_rules(const Place& place, ObjectRules& rules) {
    rules.size = bounds(place["minProperties"], place["maxProperties"]);
    rules.required = names(place["required"]);
    each_member(place["properties"], [&](std::string_view name, const Place& inner) {
      rules.properties.emplace(name, schema(inner));
    });
    each_member(place["patternProperties"], [&](std::string_view source, const Place& inner) {
      rules.patterned.emplace_back(pattern(source, inner), schema(inner));
    });
    rules.additional = schema(place["additionalProperties"]);
    rules.names = schema(place["propertyNames"]);
    for (const auto* keyword : {"dependentRequired", "dependentSchemas", "dependencies"}) {
      each_member(place[keyword], [&](std::string_view name, const Place& inner) {
        if (!inner.value->is_array()) {
          rules.dependent.emplace_back(name, schema(inner));
          return;
        }
        for (const std::string_view companion : names(inner)) {
          rules.companions.emplace_back(name, companion);
        }
      });
    }
  }

  void read_applicators(const Place& place, Node& node) {
    node.all_of = branches(place["allOf"]);
    node.any_of = branches(place["anyOf"]);
    node.one_of = branches(place["oneOf"]);
    node.negated = schema(place["not"]);
    node.condition = schema(place["if"]);
    node.then = schema(place["then"]);
    node.otherwise = schema(place["else"]);
    node.unevaluated_items = schema(place["unevaluatedItems"]);
    node.unevaluated_properties = schema(place["unevaluatedProperties"]);
  }

  void read_references(const Place& place, Node& node) {
    for (const auto* keyword : {"$defs", "definitions"}) {
      each_member(place[keyword], [&](std::string_view, const Place& inner) { schema(inner); });
    }
    if (const Place reference = place["$ref"]; expect(reference, &json::value::is_string, "a string")) {
      waiting_.push_back({.node = &node, .place = reference, .base = std::string(place.base)});
    }
    for (const auto* keyword : {"$dynamicRef", "$recursiveRef"}) {
      if (const Place reference = place[keyword]) {
        node.incomplete = true;
        leave_unchecked(reference, "dynamic references are not followed");
      }
    }
  }

  void link(const Waiting& waiting) {
    const std::string_view reference = waiting.place.value->get_string();
    const auto target = references_.find(reference, waiting.base);
    if (target.schema == nullptr) {
      waiting.node->incomplete = true;
      leave_unchecked(waiting.place, shortened(reference) + " is not in this schema");
      return;
    }
    waiting.node->reference =
        schema({.value = target.schema, .pointer = shortened(reference), .base = target.base});
  }

  Graph& graph_;
  References references_;
  std::unordered_map<const json::value*, const Node*> compiled_;
  std::deque<Waiting> waiting_;
  std::size_t depth_ = 0;
  std::optional<std::string> fault_;
};

}  // namespace
}  // namespace engine::schema

namespace engine {

Result<Schema> Schema::compile(const json::value& source) {
  auto graph = std::make_shared<schema::Graph>();
  graph->source = source;
  if (auto fault = schema::Compiler(*graph).run()) {
    return fail(ErrorCode::validation_failed, std::move(*fault));
  }
  return Schema(std::move(graph));
}

}  // namespace engine
