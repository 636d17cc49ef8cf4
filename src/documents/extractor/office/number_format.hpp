#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace engine::documents::extractor {

/// What a cell's format says about the meaning of its number. Only that is applied: values are not rounded,
/// and dates are written as in ISO 8601, so that no locale makes them ambiguous.
class NumberFormat {
 public:
  /// From a code such as `#,##0.00 "kg"`.
  explicit NumberFormat(std::string_view code = "");
  /// One of those that a workbook uses by number, without defining it.
  static NumberFormat built_in(std::int32_t id);

  /// `stored` is the number as the file has it.
  [[nodiscard]] std::string apply(std::string_view stored, bool counts_from_1904) const;

 private:
  enum class Kind { number, percentage, digits, date, time, duration };

  Kind kind_ = Kind::number;
  /// For `digits`, a pattern such as 000-0000. For `number`, a currency or a unit.
  std::string detail_;
};

}  // namespace engine::documents::extractor
