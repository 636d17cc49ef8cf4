#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"

namespace engine {

/// Reads the members of a JSON object that a person or a client wrote. Unknown members are ignored and null
/// means absent. A reader that meets a problem returns an empty value, and the first problem is kept for
/// `error()`: read everything, then check once. A missing member is `invalid_request`; a wrong type or range,
/// `validation_failed`.
class Fields {
 public:
  /// `value` must outlive this. `path` prefixes the names in messages, as in "budget.max_steps".
  explicit Fields(const json::value& value, std::string path = "");

  /// Must be present and not empty.
  std::string required_string(std::string_view name);
  std::optional<std::string> string(std::string_view name);
  std::optional<std::string> one_of(std::string_view name, std::initializer_list<std::string_view> choices);
  std::optional<bool> flag(std::string_view name);
  std::optional<std::int64_t> integer(std::string_view name, std::int64_t min, std::int64_t max);
  std::optional<double> number(std::string_view name, double min, double max);
  std::optional<std::vector<std::string>> strings(std::string_view name);
  const json::object* object(std::string_view name);
  const json::array* array(std::string_view name);
  /// A member of any type, or nullptr.
  [[nodiscard]] const json::value* find(std::string_view name) const;

  /// The member's name as messages give it.
  [[nodiscard]] std::string path_of(std::string_view name) const;
  /// Records that a member is unacceptable; `problem` continues its name, as in "must be shorter".
  void reject(std::string_view name, std::string_view problem, ErrorCode code = ErrorCode::validation_failed);
  /// Takes over the problem of a nested reader, if it has one.
  void adopt(const Fields& nested);

  [[nodiscard]] const std::optional<Error>& error() const { return error_; }

  /// The first problem, if there was one.
  [[nodiscard]] Result<> check() const { return error_ ? Result<>(std::unexpect, *error_) : Result<>(); }

  /// `value` if all was well, and otherwise the first problem.
  template <class T>
  [[nodiscard]] Result<T> result(T value) const {
    if (error_) {
      return std::unexpected(*error_);
    }
    return value;
  }

 private:
  const json::value* find_kind(std::string_view name, json::kind kind, std::string_view problem);

  const json::object& object_;
  std::string path_;
  std::optional<Error> error_;
};

}  // namespace engine
