#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>

#include "documents/extractor/selection.hpp"

namespace engine::documents::extractor {

/// The cells of a sheet or a CSV file. Every value is printed after its address, so that nobody has to count
/// columns.
class Grid {
 public:
  /// An empty value is left out.
  void add(CellAddress address, std::string_view value);
  void merge(const CellRange& range) { merged_[range.first] = range.last; }
  void hide_row(std::int32_t row) { hidden_rows_.insert(row); }
  void hide_columns(std::int32_t first, std::int32_t last) { hidden_columns_[first] = last; }

  /// The range that has values, or "empty".
  [[nodiscard]] std::string extent() const;
  /// A line for each row. Merged cells count as selected if any of them is.
  [[nodiscard]] std::string text(const CellRange& selected) const;

 private:
  struct Cell {
    CellAddress address;
    std::string value;
  };

  [[nodiscard]] bool is_hidden(CellAddress address) const;

  std::deque<Cell> cells_;
  std::size_t bytes_ = 0;
  std::map<CellAddress, CellAddress> merged_;
  std::set<std::int32_t> hidden_rows_;
  std::map<std::int32_t, std::int32_t> hidden_columns_;
};

}  // namespace engine::documents::extractor
