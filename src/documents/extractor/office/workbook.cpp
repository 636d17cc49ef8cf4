#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include "documents/extractor/grid.hpp"
#include "documents/extractor/office/drawing.hpp"
#include "documents/extractor/office/number_format.hpp"
#include "documents/extractor/office/package.hpp"
#include "documents/extractor/strings.hpp"

namespace engine::documents::extractor {
namespace {

constexpr std::size_t max_listed_sheets = 100;

/// Characters that XML cannot hold are written like _x000D_.
std::string unescaped(std::string_view text) {
  constexpr std::size_t escape_size = 7;
  std::string result;
  for (std::size_t at = 0; (at = text.find("_x")) != npos && at + escape_size <= text.size();) {
    const std::string_view digits = text.substr(at + 2, 4);
    std::uint16_t code = 0;
    const bool is_escape = text[at + escape_size - 1] == '_' &&
                           std::from_chars(digits.begin(), digits.end(), code, 16).ptr == digits.end();
    result.append(text.substr(0, at)).append(is_escape ? utf8_of(code) : "_");
    text.remove_prefix(at + (is_escape ? escape_size : 1));
  }
  return result.append(text);
}

/// Plain or in runs, without the phonetic guide that Japanese text may have.
std::string string_in(const Element& item) {
  std::string text = item.child("t").text;
  for (const Element* run : item.find_all("r")) {
    const bool is_raised = run->child("rPr").child("vertAlign").attribute("val") == "superscript";
    text += is_raised ? raised(run->child("t").text) : run->child("t").text;
  }
  return unescaped(text);
}

/// What all sheets share.
class Workbook {
 public:
  Workbook(Package& package, const Relationships& links, bool counts_from_1904)
      : counts_from_1904_(counts_from_1904) {
    package.for_each(links.of_type("sharedStrings"), {"si"},
                     [&](const Element& item) { strings_.push_back(string_in(item)); });
    const Element styles = package.root_of(links.of_type("styles"));
    std::map<std::int32_t, NumberFormat> defined;
    for (const Element& format : styles.child("numFmts").children) {
      defined.emplace(format.number("numFmtId"), format.attribute("formatCode"));
    }
    for (const Element& style : styles.child("cellXfs").children) {
      const std::int32_t id = style.number("numFmtId");
      formats_.push_back(defined.contains(id) ? defined.at(id) : NumberFormat::built_in(id));
    }
  }

  [[nodiscard]] std::string value_of(const Element& cell) const {
    const std::string_view type = cell.attribute("t");
    const std::string& stored = cell.child("v").text;
    if (type == "inlineStr" && stored.empty()) {
      return string_in(cell.child("is"));
    }
    if (stored.empty()) {
      return "";
    }
    if (type == "s") {
      const auto index = static_cast<std::size_t>(integer_in(trimmed(stored)).value_or(-1));
      if (index >= strings_.size()) {
        refuse("unreadable", "the workbook is broken: a cell refers to a text that is not there");
      }
      return strings_[index];
    }
    if (type == "b") {
      return stored == "0" || stored == "false" ? "FALSE" : "TRUE";
    }
    if (!type.empty() && type != "n") {
      return unescaped(stored);
    }
    const auto style = static_cast<std::size_t>(cell.number("s"));
    return (style < formats_.size() ? formats_[style] : NumberFormat()).apply(stored, counts_from_1904_);
  }

 private:
  bool counts_from_1904_;
  std::vector<std::string> strings_;
  std::vector<NumberFormat> formats_;
};

class SheetReader {
 public:
  SheetReader(const Workbook& workbook, bool is_uncalculated)
      : workbook_(workbook), is_uncalculated_(is_uncalculated) {}

  Grid read(Package& package, const std::string& part) {
    package.for_each(part, {"row", "col", "mergeCell"}, [&](const Element& element) {
      if (element.name == "row") {
        add_row(element);
      } else if (element.name == "col" && element.flag("hidden")) {
        grid_.hide_columns(element.number("min"), element.number("max"));
      } else if (const auto range = parse_range(element.attribute("ref"))) {
        grid_.merge(*range);
      }
    });
    return std::move(grid_);
  }

 private:
  void add_row(const Element& row) {
    // A row or a cell without an address follows the one before it.
    address_ = {.row = row.number("r", address_.row + 1), .column = 0};
    if (row.flag("hidden")) {
      grid_.hide_row(address_.row);
    }
    for (const Element* cell : row.find_all("c")) {
      const auto given = parse_range(cell->attribute("r"));
      address_ = given ? given->first : CellAddress{address_.row, address_.column + 1};
      grid_.add(address_, text_of(*cell));
    }
  }

  std::string text_of(const Element& cell) {
    std::string value = workbook_.value_of(cell);
    const Element& formula = cell.child("f");
    if (!formula.exists()) {
      return value;
    }
    // A library that writes a formula does not work it out, and saves nothing or 0.
    const bool is_empty_text = cell.attribute("t") == "str" && cell.child("v").exists();
    if ((value.empty() && !is_empty_text) || (is_uncalculated_ && cell.child("v").text == "0")) {
      value = "no saved value";
    }
    if (formula.attribute("t") == "shared") {
      const CellAddress origin = shared_formulas_.try_emplace(formula.number("si"), address_).first->second;
      if (formula.text.empty()) {
        return fmt::format("{} (formula filled from {})", value, name_of({origin, origin}));
      }
    }
    return formula.text.empty() ? value : fmt::format("{} (={})", value, formula.text);
  }

  const Workbook& workbook_;
  bool is_uncalculated_;
  Grid grid_;
  CellAddress address_;
  std::map<std::int32_t, CellAddress> shared_formulas_;
};

/// The comments, text boxes and charts that lie over the cells.
std::string annotations_of(Package& package, const std::string& part, const Selection& selection) {
  const Relationships links = package.relationships_of(part);
  const CellRange selected = selection.cell_range();
  std::string text;
  package.for_each(links.of_type("comments"), {"comment"}, [&](const Element& comment) {
    if (const auto range = parse_range(comment.attribute("ref")); range && range->overlaps(selected)) {
      text +=
          fmt::format("Comment on {}: {}\n", name_of(*range), on_one_line(string_in(comment.child("text"))));
    }
  });
  if (const std::string drawing = links.of_type("drawing"); !drawing.empty() && selection.cells.empty()) {
    const std::string shapes =
        text_of_shapes(package, package.relationships_of(drawing), package.root_of(drawing));
    text += shapes.empty() ? "" : shapes + "\n";
  }
  return text;
}

/// Indexes from 0.
std::vector<std::size_t> selected_sheets(const std::vector<Element>& sheets, const Selection& selection) {
  std::vector<std::size_t> indexes;
  if (selection.sheet.empty()) {
    for (const std::size_t number : selection.page_numbers(sheets.size(), "sheet")) {
      indexes.push_back(number - 1);
    }
    return indexes;
  }
  std::string names;
  for (std::size_t index = 0; index < sheets.size(); ++index) {
    const std::string_view name = sheets[index].attribute("name");
    if (folded(name) == folded(selection.sheet)) {
      indexes.push_back(index);
    }
    append(names, ", ", fmt::format("\"{}\"", name));
  }
  if (indexes.empty()) {
    refuse("invalid_input",
           fmt::format("there is no sheet \"{}\". The sheets are {}", selection.sheet, names));
  }
  return indexes;
}

}  // namespace

Document read_workbook(Package& package, const std::string& part, const Selection& selection) {
  const Element root = package.root_of(part);
  const Relationships links = package.relationships_of(part);
  const std::vector<Element>& sheets = root.child("sheets").children;
  const std::vector<std::size_t> selected = selected_sheets(sheets, selection);
  const Workbook workbook(package, links, root.child("workbookPr").flag("date1904"));
  const bool is_uncalculated = root.child("calcPr").flag("fullCalcOnLoad");
  Document document{.page_count = sheets.size(), .is_table = true};
  std::string listed;
  for (std::size_t index = 0; index < sheets.size(); ++index) {
    const Element& sheet = sheets[index];
    const bool is_hidden = sheet.attribute("state") == "hidden" || sheet.attribute("state") == "veryHidden";
    std::string name =
        fmt::format("\"{}\"{}", unescaped(sheet.attribute("name")), is_hidden ? " (hidden)" : "");
    if (std::ranges::binary_search(selected, index)) {
      const std::string sheet_part = links.target(sheet.attribute("r:id"));
      const Grid grid = SheetReader(workbook, is_uncalculated).read(package, sheet_part);
      document.pages.push_back({"Sheet " + name, grid.text(selection.cell_range()) +
                                                     annotations_of(package, sheet_part, selection)});
      name += " " + grid.extent();
    }
    if (index <= max_listed_sheets) {
      append(listed, ", ", index < max_listed_sheets ? name : "and more");
    }
  }
  document.summary = fmt::format("An Excel workbook of {}: {}.", counted(sheets.size(), "sheet"), listed);
  return document;
}

}  // namespace engine::documents::extractor
