#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace engine::documents::extractor {

/// Counted from 1.
struct CellAddress {
  std::int32_t row = 0;
  std::int32_t column = 0;

  auto operator<=>(const CellAddress&) const = default;
};

struct CellRange {
  CellAddress first{1, 1};
  CellAddress last{INT32_MAX, INT32_MAX};

  [[nodiscard]] bool overlaps(const CellRange& other) const;
};

/// Reads "B2", "$B$2:F40", "C:E" or "100:120".
std::optional<CellRange> parse_range(std::string_view text);
std::string column_name(std::int32_t column);
/// Such as "B2" or "B2:F40".
std::string name_of(const CellRange& range);

/// The part of a document that is asked for. What is empty selects all.
struct Selection {
  std::string pages;
  std::string sheet;
  std::string cells;
  bool wants_pictures = false;

  /// The numbers in `pages`, in order, for a document that has `count` of the unit `noun`.
  [[nodiscard]] std::vector<std::size_t> page_numbers(std::size_t count, std::string_view noun) const;
  [[nodiscard]] CellRange cell_range() const;
};

}  // namespace engine::documents::extractor
