#include "base/fields.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace engine {

Fields::Fields(const json::value& value, std::string path)
    : object_(object_or_empty(value)), path_(std::move(path)) {
  if (value.is_object()) {
    return;
  }
  if (path_.empty()) {
    error_ = Error{ErrorCode::invalid_request, "expected a JSON object", {}};
  } else {
    error_ = invalid_field(path_, "must be an object").error();
  }
}

std::string Fields::required_string(std::string_view name) {
  if (find(name) == nullptr) {
    reject(name, "is required", ErrorCode::invalid_request);
  }
  std::string text = string(name).value_or("");
  if (text.empty()) {
    reject(name, "must not be empty");
  }
  return text;
}

std::optional<std::string> Fields::string(std::string_view name) {
  const auto* member = find_kind(name, json::kind::string, "must be a string");
  return member != nullptr ? std::optional<std::string>(member->get_string()) : std::nullopt;
}

std::optional<std::string> Fields::one_of(std::string_view name,
                                          std::initializer_list<std::string_view> choices) {
  auto text = string(name);
  if (text && std::ranges::find(choices, *text) == choices.end()) {
    reject(name, fmt::format("must be one of: {}", fmt::join(choices, ", ")));
    return std::nullopt;
  }
  return text;
}

std::optional<bool> Fields::flag(std::string_view name) {
  const auto* member = find_kind(name, json::kind::bool_, "must be true or false");
  return member != nullptr ? std::optional(member->get_bool()) : std::nullopt;
}

std::optional<std::int64_t> Fields::integer(std::string_view name, std::int64_t min, std::int64_t max) {
  const auto value = integer_at(object_, name);
  if (find(name) != nullptr && (!value || *value < min || *value > max)) {
    reject(name, fmt::format("must be a whole number from {} to {}", min, max));
    return std::nullopt;
  }
  return value;
}

std::optional<double> Fields::number(std::string_view name, double min, double max) {
  const auto value = number_at(object_, name);
  if (find(name) != nullptr && (!value || *value < min || *value > max)) {
    reject(name, fmt::format("must be a number from {} to {}", min, max));
    return std::nullopt;
  }
  return value;
}

std::optional<std::vector<std::string>> Fields::strings(std::string_view name) {
  constexpr std::string_view problem = "must be a list of strings";
  const auto* member = find_kind(name, json::kind::array, problem);
  if (member == nullptr) {
    return std::nullopt;
  }
  std::vector<std::string> texts;
  for (const auto& item : member->get_array()) {
    if (!item.is_string()) {
      reject(name, problem);
      return std::nullopt;
    }
    texts.emplace_back(item.get_string());
  }
  return texts;
}

const json::object* Fields::object(std::string_view name) {
  const auto* member = find_kind(name, json::kind::object, "must be an object");
  return member != nullptr ? &member->get_object() : nullptr;
}

const json::array* Fields::array(std::string_view name) {
  const auto* member = find_kind(name, json::kind::array, "must be a list");
  return member != nullptr ? &member->get_array() : nullptr;
}

const json::value* Fields::find(std::string_view name) const {
  const auto* member = object_.if_contains(name);
  return member != nullptr && !member->is_null() ? member : nullptr;
}

std::string Fields::path_of(std::string_view name) const {
  return path_.empty() ? std::string(name) : fmt::format("{}.{}", path_, name);
}

void Fields::reject(std::string_view name, std::string_view problem, ErrorCode code) {
  if (!error_) {
    error_ = invalid_field(path_of(name), problem, code).error();
  }
}

void Fields::adopt(const Fields& nested) {
  if (!error_) {
    error_ = nested.error_;
  }
}

const json::value* Fields::find_kind(std::string_view name, json::kind kind, std::string_view problem) {
  const auto* member = find(name);
  if (member != nullptr && member->kind() != kind) {
    reject(name, problem);
    return nullptr;
  }
  return member;
}

}  // namespace engine
