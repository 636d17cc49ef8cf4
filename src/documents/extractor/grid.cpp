#include "documents/extractor/grid.hpp"

#include <algorithm>

#include "documents/extractor/document.hpp"
#include "documents/extractor/strings.hpp"

namespace engine::documents::extractor {

void Grid::add(CellAddress address, std::string_view value) {
  value = trimmed(value);
  if (value.empty()) {
    return;
  }
  // A workbook can use one long string in any number of cells.
  bytes_ += value.size();
  check_text_size(bytes_);
  cells_.push_back({address, replaced(replaced(value, "\r", ""), "\n", "\\n")});
}

std::string Grid::extent() const {
  CellRange used{.first = CellRange().last, .last = CellRange().first};
  for (const auto& [address, value] : cells_) {
    used.first = {std::min(used.first.row, address.row), std::min(used.first.column, address.column)};
    used.last = {std::max(used.last.row, address.row), std::max(used.last.column, address.column)};
  }
  return cells_.empty() ? "empty" : name_of(used);
}

std::string Grid::text(const CellRange& selected) const {
  std::string text;
  std::int32_t row = 0;
  for (const auto& [address, value] : cells_) {
    const auto merged = merged_.find(address);
    const CellRange range{address, merged == merged_.end() ? address : merged->second};
    if (range.overlaps(selected)) {
      append(text, address.row == row ? " | " : "\n", name_of(range));
      text.append(is_hidden(address) ? " (hidden): " : ": ").append(value);
      row = address.row;
    }
  }
  return text.empty() ? text : std::move(text) + "\n";
}

bool Grid::is_hidden(CellAddress address) const {
  const auto after = hidden_columns_.upper_bound(address.column);
  return hidden_rows_.contains(address.row) ||
         (after != hidden_columns_.begin() && address.column <= std::prev(after)->second);
}

}  // namespace engine::documents::extractor
