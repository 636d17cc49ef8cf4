#include "llm/wire/property_names.hpp"

#include <map>
#include <set>

#include "base/text.hpp"
#include "llm/wire/names.hpp"
#include "llm/wire/schema_walk.hpp"

namespace engine::llm {
namespace {

/// From each name that must change to what it becomes.
using Renaming = std::map<std::string, std::string, std::less<>>;

bool fits_in_property_name(char character) {
  return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
         (character >= '0' && character <= '9') || character == '_' || character == '.' || character == '-';
}

bool is_portable(std::string_view name) {
  return !name.empty() && name.size() <= max_name_bytes && std::ranges::all_of(name, fits_in_property_name);
}

void collect_names(const json::object& schema, std::set<std::string>& names) {
  for (const auto& property : object_at(schema, "properties")) {
    names.emplace(property.key());
  }
  for (const json::object* child : children_of(schema)) {
    collect_names(*child, names);
  }
}

/// No alias is another alias, or a name that the schema has anywhere.
Renaming aliases_in(const json::object& schema) {
  std::set<std::string> names;
  collect_names(schema, names);
  std::set<std::string> taken = names;
  Renaming aliases;
  for (const std::string& name : names) {
    if (is_portable(name)) {
      continue;
    }
    std::string alias = name;
    std::ranges::replace_if(alias, std::not_fn(fits_in_property_name), '_');
    if (!is_portable(alias) || !taken.insert(alias).second) {
      alias = with_digest(alias, name);
    }
    aliases.emplace(name, std::move(alias));
  }
  return aliases;
}

std::string_view renamed(std::string_view name, const Renaming& renaming) {
  const auto found = renaming.find(name);
  return found == renaming.end() ? name : found->second;
}

std::string renamed_reference(std::string_view reference, const Renaming& aliases) {
  std::string result;
  std::string_view previous;
  for (const std::string_view segment : split(reference, '/')) {
    result += result.empty() ? "" : "/";
    result += previous == "properties" ? renamed(segment, aliases) : segment;
    previous = segment;
  }
  return result;
}

void rename_in_schema(json::object& schema, const Renaming& aliases) {
  if (!object_at(schema, "properties").empty()) {
    json::object properties;
    for (auto& property : schema.at("properties").get_object()) {
      const std::string_view alias = renamed(property.key(), aliases);
      if (alias != property.key() && property.value().is_object()) {
        // The alias of a non-Latin name is only underscores, so the title keeps the real name.
        property.value().get_object().emplace("title", property.key());
      }
      properties[alias] = std::move(property.value());
    }
    schema["properties"] = std::move(properties);
  }
  if (json::value* required = schema.if_contains("required"); required != nullptr && required->is_array()) {
    for (json::value& name : required->get_array()) {
      name = name.is_string() ? json::value(renamed(name.get_string(), aliases)) : name;
    }
  }
  if (const std::string_view reference = string_at(schema, "$ref"); reference.starts_with('#')) {
    schema["$ref"] = renamed_reference(reference, aliases);
  }
  for (json::object* child : children_of(schema)) {
    rename_in_schema(*child, aliases);
  }
}

/// Follows a value and its schemas together.
class Translator {
 public:
  Translator(const json::object& schema, bool to_wire)
      : root_(schema), aliases_(aliases_in(schema)), to_wire_(to_wire) {
    for (const auto& [name, alias] : aliases_) {
      real_names_.emplace(alias, name);
    }
  }

  [[nodiscard]] json::object translate(const json::object& input) const {
    return translate_object(input, parts_of({&root_}, root_));
  }

 private:
  using Schemas = std::vector<const json::value*>;
  using Parts = std::vector<const json::object*>;

  [[nodiscard]] json::value translate(const json::value& value, const Schemas& schemas) const {
    if (schemas.empty() || !value.is_structured()) {
      return value;
    }
    const Parts parts = parts_of(schemas, root_);
    if (value.is_object()) {
      return translate_object(value.get_object(), parts);
    }
    json::array items;
    for (const json::value& item : value.get_array()) {
      items.push_back(translate(item, item_schemas(parts, items.size())));
    }
    return items;
  }

  [[nodiscard]] json::object translate_object(const json::object& object, const Parts& parts) const {
    json::object result;
    for (const auto& member : object) {
      const std::string_view real_name =
          to_wire_ ? std::string_view(member.key()) : renamed(member.key(), real_names_);
      Schemas described;
      Schemas additional;
      for (const json::object* part : parts) {
        if (const json::value* property = object_at(*part, "properties").if_contains(real_name)) {
          described.push_back(property);
        }
        additional.push_back(part->if_contains("additionalProperties"));
      }
      if (described.empty()) {
        result[member.key()] = translate(member.value(), additional);
      } else {
        result[to_wire_ ? renamed(real_name, aliases_) : real_name] = translate(member.value(), described);
      }
    }
    return result;
  }

  static Schemas item_schemas(const Parts& parts, std::size_t index) {
    Schemas schemas;
    for (const json::object* part : parts) {
      schemas.push_back(part->if_contains("items"));
      schemas.push_back(array_at(*part, "items").if_contains(index));
      schemas.push_back(array_at(*part, "prefixItems").if_contains(index));
    }
    return schemas;
  }

  json::value root_;
  Renaming aliases_;
  Renaming real_names_;
  bool to_wire_;
};

}  // namespace

bool has_unportable_property(const json::object& schema) {
  const auto is_unportable = [](const auto& property) { return !is_portable(property.key()); };
  return std::ranges::any_of(object_at(schema, "properties"), is_unportable) ||
         std::ranges::any_of(children_of(schema),
                             [](const auto* child) { return has_unportable_property(*child); });
}

void rename_properties(json::object& schema) {
  rename_in_schema(schema, aliases_in(schema));
}

json::object with_wire_names(const json::object& input, const json::object& schema) {
  return Translator(schema, /*to_wire=*/true).translate(input);
}

json::object with_real_names(const json::object& input, const json::object& schema) {
  return Translator(schema, /*to_wire=*/false).translate(input);
}

}  // namespace engine::llm
