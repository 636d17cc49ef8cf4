#include <algorithm>

#include "base/schema/validator.hpp"
#include "base/schema/values.hpp"

namespace engine::schema {
namespace {

/// Text costs one step of the budget for this many bytes.
constexpr std::size_t bytes_per_step = 32;

std::size_t count_code_points(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(
      text, [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }));
}

void mark(std::vector<bool>* seen, std::size_t position) {
  if (seen != nullptr) {
    (*seen)[position] = true;
  }
}

std::string unknown_property(const ObjectRules& rules, std::string_view name) {
  std::vector<std::string> known;
  known.reserve(rules.properties.size() + rules.patterned.size());
  for (const auto& [property, node] : rules.properties) {
    known.emplace_back(property);
  }
  for (const auto& [pattern, node] : rules.patterned) {
    known.push_back(fmt::format("names matching {}", pattern->source));
  }
  const std::string listed = known.empty() ? "none" : shortened(fmt::to_string(fmt::join(known, ", ")), 400);
  return fmt::format("unknown property \"{}\" (allowed: {})", shortened(name), listed);
}

}  // namespace

bool Validator::check_type_and_choices(const Node& node, const json::value& value) {
  if (!node.types.empty() &&
      std::ranges::none_of(node.types, [&](auto type) { return has_type(value, type); })) {
    return reject([&] {
      std::vector<std::string> types(node.types.size());
      std::ranges::transform(node.types, types.begin(), with_article);
      return fmt::format("expected {}, got {}", fmt::join(types, " or "), describe(value));
    });
  }
  for (const Choice& choice : node.choices) {
    const std::string form = canonical_form(value);
    if (spend(form.size() / bytes_per_step) && !choice.canonical_forms.contains(form)) {
      return reject([&] { return fmt::format("expected {}, got {}", choice.listed, describe(value)); });
    }
  }
  return true;
}

bool Validator::check_number(const NumberRules& rules, const json::value& value) {
  const auto refuse = [&](std::string_view relation, const json::value& limit) {
    return reject([&] { return fmt::format("expected {} {}, got {}", relation, dump(limit), dump(value)); });
  };
  const auto within = [&](const json::value* limit, auto holds, std::string_view relation) {
    return limit == nullptr || holds(number_of(value), number_of(*limit)) || refuse(relation, *limit);
  };
  return within(rules.exclusive_minimum, std::greater(), "more than") &&
         within(rules.exclusive_maximum, std::less(), "less than") &&
         within(rules.minimum, std::greater_equal(), "at least") &&
         within(rules.maximum, std::less_equal(), "at most") &&
         (rules.multiple_of == nullptr || is_multiple(value, *rules.multiple_of) ||
          refuse("a multiple of", *rules.multiple_of));
}

bool Validator::check_count(Bounds bounds, std::size_t count, std::string_view unit) {
  if (count >= bounds.min && count <= bounds.max) {
    return true;
  }
  return reject([&] {
    return count < bounds.min
               ? fmt::format("too few {}: expected at least {}, got {}", unit, bounds.min, count)
               : fmt::format("too many {}: expected at most {}, got {}", unit, bounds.max, count);
  });
}

Validator::Verdict Validator::match(const Pattern& pattern, std::string_view text) {
  if (!spend(1 + text.size() / bytes_per_step) || !pattern.regex) {
    ++doubts_;
    return Verdict::unsure;
  }
  return pattern.occurs_in(text) ? Verdict::passes : Verdict::fails;
}

bool Validator::check_string(const StringRules& rules, const json::value& value) {
  const std::string_view text = value.get_string();
  const bool is_bounded = rules.length.min > 0 || rules.length.max < text.size();
  if (is_bounded && !(spend(text.size() / bytes_per_step) &&
                      check_count(rules.length, count_code_points(text), "characters"))) {
    return false;
  }
  return rules.pattern == nullptr || match(*rules.pattern, text) != Verdict::fails || reject([&] {
           return fmt::format("expected a string matching {}, got {}", shortened(rules.pattern->source, 200),
                              describe(value));
         });
}

bool Validator::check_part(Step step, const Node& node, const json::value& part) {
  path_.push_back(step);
  const bool valid = check(node, part, nullptr);
  path_.pop_back();
  return valid;
}

bool Validator::check_array(const ArrayRules& rules, const json::array& array, Seen seen) {
  bool valid = check_count(rules.size, array.size(), "items");
  const std::size_t described =
      rules.rest != nullptr ? array.size() : std::min(array.size(), rules.prefix.size());
  for (std::size_t index = 0; index < described && go_on(valid, true); ++index) {
    const Node& rule = index < rules.prefix.size() ? *rules.prefix[index] : *rules.rest;
    valid = check_part(index, rule, array[index]) && valid;
    mark(seen, index);
  }
  return go_on(valid, true) && go_on(valid, !rules.unique || check_unique(array)) &&
         go_on(valid, rules.contains == nullptr || check_contains(rules, array, seen)) && valid;
}

bool Validator::check_unique(const json::array& array) {
  std::map<std::string, std::size_t> first_at;
  for (std::size_t index = 0; index < array.size(); ++index) {
    const auto added = first_at.emplace(canonical_form(array[index]), index);
    if (!added.second) {
      return reject([&] {
        return fmt::format("expected unique items, but {} repeats {}", index, added.first->second);
      });
    }
    if (!spend(4 + added.first->first.size() / bytes_per_step)) {
      return false;
    }
  }
  return true;
}

bool Validator::check_contains(const ArrayRules& rules, const json::array& array, Seen seen) {
  std::size_t certain = 0;
  std::size_t possible = 0;
  for (std::size_t index = 0; index < array.size(); ++index) {
    const Verdict verdict = attempt(*rules.contains, array[index], nullptr);
    certain += verdict == Verdict::passes ? 1 : 0;
    if (verdict != Verdict::fails) {
      ++possible;
      mark(seen, index);
    }
  }
  const std::string unit =
      reporting() ? "items matching " + shortened(dump(*rules.contains->source), 200) : "";
  return check_count({.min = rules.contained.min}, possible, unit) &&
         check_count({.max = rules.contained.max}, certain, unit);
}

bool Validator::check_object(const ObjectRules& rules, const json::object& object, Seen seen) {
  bool valid = spend(object.size() / 4 + rules.required.size() + rules.companions.size()) &&
               check_count(rules.size, object.size(), "properties") && check_presence(rules, object);
  for (std::size_t position = 0; position < object.size() && go_on(valid, true); ++position) {
    bool evaluated = false;
    valid = check_member(rules, object.begin()[position], evaluated) && valid;
    if (evaluated) {
      mark(seen, position);
    }
  }
  return valid;
}

bool Validator::check_presence(const ObjectRules& rules, const json::object& object) {
  bool valid = true;
  for (const std::string_view name : rules.required) {
    if (!object.contains(name)) {
      valid = reject([&] { return fmt::format("missing the required property \"{}\"", name); });
    }
  }
  for (const auto& [name, companion] : rules.companions) {
    if (object.contains(name) && !object.contains(companion)) {
      valid = reject(
          [&] { return fmt::format(R"(missing the property "{}", which "{}" needs)", companion, name); });
    }
  }
  return valid;
}

bool Validator::check_member(const ObjectRules& rules, const json::key_value_pair& member, bool& evaluated) {
  const std::string_view name = member.key();
  if (rules.names != nullptr && attempt(*rules.names, json::value(name), nullptr) == Verdict::fails) {
    return reject([&] {
      return fmt::format("the property name \"{}\" does not match {}", shortened(name),
                         shortened(dump(*rules.names->source), 200));
    });
  }
  bool valid = true;
  if (const auto property = rules.properties.find(name); property != rules.properties.end()) {
    evaluated = true;
    valid = check_part(name, *property->second, member.value());
  }
  for (const auto& [pattern, rule] : rules.patterned) {
    const Verdict verdict = match(*pattern, name);
    evaluated = evaluated || verdict != Verdict::fails;
    valid = (verdict != Verdict::passes || check_part(name, *rule, member.value())) && valid;
  }
  if (evaluated || rules.additional == nullptr) {
    return valid;
  }
  evaluated = true;
  return rules.additional->forbids ? reject([&] { return unknown_property(rules, name); })
                                   : check_part(name, *rules.additional, member.value());
}

bool Validator::check_unevaluated(const Node& rule, const json::value& value, const std::vector<bool>& seen) {
  bool valid = true;
  for (std::size_t position = 0; position < seen.size() && go_on(valid, true); ++position) {
    if (seen[position]) {
      continue;
    }
    if (value.is_array()) {
      valid = check_part(position, rule, value.get_array()[position]) && valid;
    } else {
      const auto& member = value.get_object().begin()[position];
      valid = check_part(member.key(), rule, member.value()) && valid;
    }
  }
  return valid;
}

}  // namespace engine::schema
