#include "base/schema/values.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include <fmt/format.h>

#include "base/text.hpp"

namespace engine::schema {
namespace {

std::string_view type_of(const json::value& value) {
  if (value.is_number()) {
    return "number";
  }
  return value.is_bool() ? "boolean" : std::string_view(to_string(value.kind()));
}

void append_canonical(std::string& out, const json::value& value) {
  if (const auto* array = value.if_array()) {
    out += '[';
    for (const auto& item : *array) {
      append_canonical(out, item);
    }
    out += ']';
  } else if (const auto* object = value.if_object()) {
    std::vector<const json::key_value_pair*> members;
    for (const auto& member : *object) {
      members.push_back(&member);
    }
    std::ranges::sort(members, {}, [](const auto* member) { return std::string_view(member->key()); });
    out += '{';
    for (const auto* member : members) {
      dump_string_to(out, member->key());
      append_canonical(out, member->value());
    }
    out += '}';
  } else if (value.is_double() && is_integer(value)) {
    // Adding zero turns -0 into 0.
    out += fmt::format("{:.0f}", value.get_double() + 0.0);
  } else {
    dump_to(out, value);
  }
  out += ',';
}

}  // namespace

long double number_of(const json::value& number) {
  if (number.is_double()) {
    return number.get_double();
  }
  return number.is_int64() ? static_cast<long double>(number.get_int64())
                           : static_cast<long double>(number.get_uint64());
}

bool is_integer(const json::value& value) {
  return value.is_double() ? std::trunc(value.get_double()) == value.get_double() : value.is_number();
}

bool is_multiple(const json::value& number, const json::value& divisor) {
  if (is_integer(divisor)) {
    return std::fmod(number_of(number), number_of(divisor)) == 0;
  }
  constexpr double tolerance = 8 * std::numeric_limits<double>::epsilon();
  const double quotient = number.to_number<double>() / divisor.to_number<double>();
  return std::isfinite(quotient) &&
         std::abs(quotient - std::round(quotient)) <= tolerance * std::abs(quotient);
}

bool is_type_name(std::string_view name) {
  constexpr auto names =
      std::to_array<std::string_view>({"string", "number", "integer", "boolean", "object", "array", "null"});
  return std::ranges::count(names, name) > 0;
}

bool has_type(const json::value& value, std::string_view type) {
  return type == "integer" ? is_integer(value) : type == type_of(value);
}

std::string with_article(std::string_view type) {
  if (type == "null") {
    return "null";
  }
  return fmt::format("{} {}", type.find_first_of("aio") == 0 ? "an" : "a", type);
}

std::string canonical_form(const json::value& value) {
  std::string out;
  append_canonical(out, value);
  return out;
}

std::string describe(const json::value& value) {
  if (value.is_structured()) {
    return with_article(type_of(value));
  }
  // The text itself is left out when long: cutting it could leave half a secret, which no redactor knows.
  constexpr std::size_t max_quoted = 60;
  if (value.is_string() && value.get_string().size() > max_quoted) {
    return "a long string";
  }
  return dump(value);
}

std::string shortened(std::string_view text, std::size_t bytes) {
  return text.size() <= bytes ? std::string(text) : std::string(head_of(text, bytes)) + "...";
}

}  // namespace engine::schema
