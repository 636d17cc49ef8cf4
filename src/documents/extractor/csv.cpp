#include <algorithm>
#include <array>
#include <map>

#include <fmt/format.h>
#include <re2/re2.h>

#include "documents/extractor/document.hpp"
#include "documents/extractor/grid.hpp"
#include "documents/extractor/strings.hpp"

namespace engine::documents::extractor {
namespace {

constexpr std::size_t sampled_rows = 200;

struct Delimiter {
  char character;
  std::string_view name;
};
/// The earlier wins a tie, since commas are the most likely to be part of values, as in 1,5;2,5.
constexpr std::array delimiters{Delimiter{'\t', "tabs"}, Delimiter{';', "semicolons"},
                                Delimiter{',', "commas"}, Delimiter{'|', "bars"}};
constexpr Delimiter no_delimiter{'\n', ""};

/// RFC 4180, and as lenient as a spreadsheet: a quote has a meaning only at the start of a field.
class RowReader {
 public:
  RowReader(std::string_view text, char delimiter) : rest_(text), delimiter_(delimiter) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] bool has_open_quote() const { return has_open_quote_; }

  std::vector<std::string> next() {
    std::vector<std::string> fields{field()};
    while (delimiter_ != '\n' && skip({&delimiter_, 1})) {
      fields.push_back(field());
    }
    skip("\r");
    skip("\n");
    return fields;
  }

 private:
  bool skip(std::string_view text) {
    const bool is_there = rest_.starts_with(text);
    rest_.remove_prefix(is_there ? text.size() : 0);
    return is_there;
  }

  std::string_view take_until(std::string_view stops) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_of(stops));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string field() {
    while (skip(" ")) {
    }
    std::string value;
    for (bool is_first = true; skip("\""); is_first = false) {
      value.append(is_first ? "" : "\"").append(take_until("\""));
      has_open_quote_ = !skip("\"");
    }
    return value.append(take_until(std::string{delimiter_, '\r', '\n'}));
  }

  std::string_view rest_;
  char delimiter_;
  bool has_open_quote_ = false;
};

/// How many of the first rows the delimiter splits into the same number of fields.
std::size_t consistency_of(std::string_view text, char delimiter) {
  std::map<std::size_t, std::size_t> rows_by_width;
  std::size_t most = 0;
  RowReader reader(text, delimiter);
  for (std::size_t row = 0; row < sampled_rows && !reader.at_end(); ++row) {
    if (const std::size_t width = reader.next().size(); width > 1) {
      most = std::max(most, ++rows_by_width[width]);
    }
  }
  return most;
}

/// A heading without a comma, over numbers such as 1,5.
bool is_one_column_of_numbers(std::string_view text) {
  const RE2 column(R"(\s*[^,;\t|\r\n]+([\r\n]+[-+]?[\d.]+(,\d+)?)+\s*)");
  return RE2::FullMatch({text.data(), text.size()}, column);
}

/// Removes the line with which Excel lets a file name its delimiter.
Delimiter take_delimiter(std::string_view& text) {
  for (const Delimiter& delimiter : delimiters) {
    for (const char* line_end : {"\r\n", "\n"}) {
      if (const auto line = fmt::format("sep={}{}", delimiter.character, line_end); text.starts_with(line)) {
        text.remove_prefix(line.size());
        return delimiter;
      }
    }
  }
  const Delimiter best = std::ranges::max(
      delimiters, {}, [&](const Delimiter& delimiter) { return consistency_of(text, delimiter.character); });
  return consistency_of(text, best.character) == 0 || is_one_column_of_numbers(text) ? no_delimiter : best;
}

}  // namespace

Document read_csv(std::string_view text, const Selection& selection) {
  const Delimiter delimiter = take_delimiter(text);
  Grid grid;
  RowReader reader(text, delimiter.character);
  for (std::int32_t row = 1; !reader.at_end(); ++row) {
    std::int32_t column = 0;
    for (const std::string& value : reader.next()) {
      grid.add({row, ++column}, value);
    }
    if (reader.has_open_quote()) {
      refuse("unreadable", fmt::format("the CSV file is broken: a quote in row {} is never closed", row));
    }
  }
  return {.summary = fmt::format("A CSV file ({}){}{}. Its values are as they were written.", grid.extent(),
                                 delimiter.name.empty() ? "" : ", separated by ", delimiter.name),
          .pages = {{.text = grid.text(selection.cell_range())}},
          .page_count = 1,
          .is_table = true};
}

}  // namespace engine::documents::extractor
