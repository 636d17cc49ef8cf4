#include "llm/wire/schema_walk.hpp"
#include "llm/wire/schemas.hpp"

namespace engine::llm {
namespace {

constexpr auto gemini_keywords = std::to_array<std::string_view>({"$id",
                                                                  "$defs",
                                                                  "$ref",
                                                                  "$anchor",
                                                                  "type",
                                                                  "format",
                                                                  "title",
                                                                  "description",
                                                                  "enum",
                                                                  "items",
                                                                  "prefixItems",
                                                                  "minItems",
                                                                  "maxItems",
                                                                  "minimum",
                                                                  "maximum",
                                                                  "anyOf",
                                                                  "oneOf",
                                                                  "properties",
                                                                  "additionalProperties",
                                                                  "required"});
constexpr auto identifiers = std::to_array<std::string_view>({"$id", "$anchor", "$defs", "definitions"});
/// References that refer to references can multiply a schema's size at every level.
constexpr std::size_t max_inlined_bytes = 100'000;

bool is_plain_keyword(const json::key_value_pair& member) {
  return !member.key().starts_with('$') &&
         (is_among(gemini_keywords, member.key()) || member.key() == "const");
}

bool needs_merging(const json::object& schema) {
  return schema.contains("allOf") ||
         (schema.contains("$ref") && std::ranges::any_of(schema, is_plain_keyword));
}

/// Adds the keywords of `part` that `schema` lacks, and joins their properties.
void merge(json::object& schema, const json::object& part) {
  for (const auto& member : part) {
    if (is_among(identifiers, member.key())) {
      continue;
    }
    const auto [own, is_new] = schema.emplace(member.key(), member.value());
    if (is_new) {
      continue;
    }
    if (member.key() == "properties") {
      for (const auto& property : member.value().get_object()) {
        own->value().get_object().emplace(property.key(), property.value());
      }
    } else if (member.key() == "required" || member.key() == "allOf") {
      json::array& items = own->value().get_array();
      for (const json::value& item : member.value().get_array()) {
        if (std::ranges::find(items, item) == items.end()) {
          items.push_back(item);
        }
      }
    }
  }
}

class Reducer {
 public:
  explicit Reducer(const json::object& root) : root_(root) {}

  void reduce(json::object& schema) {
    const std::size_t depth = inlined_.size();
    if (needs_merging(schema)) {
      merge_parts(schema);
    }
    schema = with_known_keywords(std::move(schema));
    for (json::object* child : children_of(schema)) {
      reduce(*child);
    }
    inlined_.resize(depth);
  }

 private:
  void merge_parts(json::object& schema) {
    while (schema.contains("$ref") || schema.contains("allOf")) {
      if (schema.contains("$ref")) {
        inline_reference(schema);
        continue;
      }
      json::array parts = std::move(schema.at("allOf").get_array());
      schema.erase("allOf");
      for (json::value& part : parts) {
        if (json::object* branch = part.if_object()) {
          merge_parts(*branch);
          merge(schema, *branch);
        }
      }
    }
  }

  /// A reference that leads back into itself stays one, as the only branch of a union.
  void inline_reference(json::object& schema) {
    const json::value* target = target_of(schema, root_);
    const json::object reference{{"$ref", schema.at("$ref")}};
    schema.erase("$ref");
    if (target == nullptr) {
      return;
    }
    const json::object& part = object_or_empty(*target);
    if (std::ranges::count(inlined_, target) > 0 || target == &root_ || inlined_bytes_ > max_inlined_bytes) {
      schema.emplace("anyOf", json::array(1, reference));
      if (const json::value* type = part.if_contains("type")) {
        schema.emplace("type", *type);
      }
      return;
    }
    inlined_.push_back(target);
    inlined_bytes_ += dump(part).size();
    merge(schema, part);
  }

  static json::object with_known_keywords(json::object schema) {
    constexpr std::string_view old_prefix = "#/definitions/";
    const std::string reference(string_at(schema, "$ref"));
    json::object kept;
    for (auto& member : schema) {
      const std::string_view key = member.key() == "definitions" ? "$defs" : std::string_view(member.key());
      if (key == "const") {
        kept["enum"].emplace_array().push_back(member.value());
      } else if (is_among(gemini_keywords, key)) {
        kept[key] = std::move(member.value());
      }
    }
    if (reference.starts_with(old_prefix)) {
      kept["$ref"] = "#/$defs/" + reference.substr(old_prefix.size());
    }
    return kept;
  }

  /// A copy, since references lead to what was there before any change.
  json::value root_;
  /// The targets that are being copied into the schemas around the current one.
  std::vector<const json::value*> inlined_;
  std::size_t inlined_bytes_ = 0;
};

}  // namespace

bool has_only_gemini_keywords(const json::object& schema) {
  const auto is_known = [](const auto& member) { return is_among(gemini_keywords, member.key()); };
  return std::ranges::all_of(schema, is_known) && !needs_merging(schema);
}

void reduce_to_gemini_keywords(json::object& schema) {
  Reducer(schema).reduce(schema);
}

}  // namespace engine::llm
