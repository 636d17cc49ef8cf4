#include "documents/extractor/selection.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include <fmt/format.h>

#include "documents/extractor/document.hpp"
#include "documents/extractor/strings.hpp"

namespace engine::documents::extractor {
namespace {

constexpr std::int32_t max_column = 18'278;

/// A part that the text leaves out is taken from `otherwise`.
std::optional<CellAddress> parse_address(std::string_view text, CellAddress otherwise) {
  const std::string plain = replaced(trimmed(text), "$", "");
  std::string_view digits = plain;
  std::int32_t column = 0;
  while (!digits.empty() && std::isalpha(static_cast<unsigned char>(digits.front())) != 0 &&
         column <= max_column) {
    column = column * 26 + std::toupper(digits.front()) - 'A' + 1;
    digits.remove_prefix(1);
  }
  const std::int64_t row = digits.empty() ? otherwise.row : integer_in(digits).value_or(0);
  if (plain.empty() || column > max_column || row < 1 || row > INT32_MAX) {
    return std::nullopt;
  }
  return CellAddress{static_cast<std::int32_t>(row), column > 0 ? column : otherwise.column};
}

}  // namespace

bool CellRange::overlaps(const CellRange& other) const {
  return first.row <= other.last.row && other.first.row <= last.row && first.column <= other.last.column &&
         other.first.column <= last.column;
}

std::optional<CellRange> parse_range(std::string_view text) {
  const std::size_t colon = text.find(':');
  const auto first = parse_address(text.substr(0, colon), CellRange().first);
  const auto last = parse_address(colon == npos ? text : text.substr(colon + 1), CellRange().last);
  if (!first || !last) {
    return std::nullopt;
  }
  return CellRange{{std::min(first->row, last->row), std::min(first->column, last->column)},
                   {std::max(first->row, last->row), std::max(first->column, last->column)}};
}

std::string column_name(std::int32_t column) {
  std::string name;
  for (; column > 0; column = (column - 1) / 26) {
    name.insert(name.begin(), static_cast<char>('A' + (column - 1) % 26));
  }
  return name;
}

std::string name_of(const CellRange& range) {
  const std::string first = column_name(range.first.column) + std::to_string(range.first.row);
  return range.first == range.last ? first : first + ":" + name_of({range.last, range.last});
}

std::vector<std::size_t> Selection::page_numbers(std::size_t count, std::string_view noun) const {
  const auto end = static_cast<std::int64_t>(count);
  const std::string ranges = pages.empty() && count > 0 ? "1-" : pages;
  std::set<std::size_t> numbers;
  for (const std::string_view range : pieces_of(ranges, ',')) {
    const std::size_t dash = range.find('-');
    const std::string_view upper = trimmed(dash == npos ? range : range.substr(dash + 1));
    const auto first = integer_in(trimmed(range.substr(0, dash)));
    const auto last = upper.empty() ? INT64_MAX : integer_in(upper);
    if (!first || !last || *first < 1 || *last < *first) {
      refuse("invalid_input", R"(`pages` must be like "7" or "2-5,9", and the first is 1)");
    }
    if (*first > end) {
      refuse("invalid_input",
             fmt::format("there is no {} {}: the document has {}", noun, *first, counted(count, noun)));
    }
    for (std::int64_t number = *first; number <= std::min(*last, end); ++number) {
      numbers.insert(static_cast<std::size_t>(number));
    }
  }
  return {numbers.begin(), numbers.end()};
}

CellRange Selection::cell_range() const {
  const auto range = cells.empty() ? CellRange() : parse_range(cells);
  if (!range) {
    refuse("invalid_input", R"(`cells` must be like "B2:F40", "C:C" or "100:120"; name a sheet in `sheet`)");
  }
  return *range;
}

}  // namespace engine::documents::extractor
