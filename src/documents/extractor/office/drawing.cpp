#include "documents/extractor/office/drawing.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "documents/extractor/office/number_format.hpp"
#include "documents/extractor/strings.hpp"

namespace engine::documents::extractor {
namespace {

constexpr std::int32_t max_level = 8;

std::string text_of_runs(const Element& paragraph) {
  std::string text;
  for (const Element& run : paragraph.children) {
    const std::string& piece = run.child("t").text;
    if (run.name == "br") {
      text += '\n';
    } else if (run.name == "m") {
      text += text_of_equation(run);
    } else {
      text += run.child("rPr").number("baseline") > 0 ? raised(piece) : piece;
    }
  }
  return text;
}

std::string text_of_paragraphs(const Element& body) {
  std::string text;
  std::array<std::int32_t, max_level + 1> counts{};
  for (const Element* paragraph : body.find_all("p")) {
    const std::string line = text_of_runs(*paragraph);
    if (trimmed(line).empty()) {
      continue;
    }
    const Element& style = paragraph->child("pPr");
    const auto level = static_cast<std::size_t>(std::clamp(style.number("lvl"), 0, max_level));
    const Element& numbering = style.child("buAutoNum");
    std::fill(counts.begin() + level + (numbering.exists() ? 1 : 0), counts.end(), 0);
    std::string marker = level > 0 || style.child("buChar").exists() ? "- " : "";
    if (numbering.exists()) {
      marker = fmt::format("{}. ", numbering.number("startAt", 1) + counts.at(level)++);
    }
    append(text, "\n", fmt::format("{}{}{}", std::string(level * 2, ' '), marker, line));
  }
  return text;
}

std::string text_of_table(const Element& table) {
  std::string text;
  for (const Element* row : table.find_all("tr")) {
    std::vector<std::string> cells;
    for (const Element* cell : row->find_all("tc")) {
      if (cell->flag("hMerge") || cell->flag("vMerge")) {
        cells.emplace_back(cell->flag("hMerge") ? merged_with_left : merged_with_above);
      } else {
        cells.push_back(text_of_paragraphs(*cell));
      }
    }
    append(text, "\n", table_row(cells));
  }
  return text;
}

/// A chart keeps a copy of the values that it shows. Of categories in several levels, these are the finest.
std::map<std::int32_t, std::string> points_of(const Element& data, bool counts_from_1904) {
  const auto codes = data.find_all("formatCode");
  const NumberFormat format(codes.empty() ? "" : codes.front()->text);
  std::map<std::int32_t, std::string> points;
  for (const Element* point : data.find_all("pt")) {
    const std::string& value = point->child("v").text;
    points.emplace(point->number("idx"), codes.empty() ? value : format.apply(value, counts_from_1904));
  }
  return points;
}

std::string text_of_chart(const Element& root) {
  const bool counts_from_1904 = root.child("date1904").flag("val");
  std::string text =
      fmt::format("[Chart] {}", on_one_line(text_of_paragraphs(root.child("chart").child("title"))));
  text = trimmed(text);
  for (const Element* series : root.find_all("ser")) {
    const bool is_scatter = series->child("yVal").exists();
    auto categories = points_of(series->child(is_scatter ? "xVal" : "cat"), counts_from_1904);
    std::string values;
    for (const auto& [index, value] :
         points_of(series->child(is_scatter ? "yVal" : "val"), counts_from_1904)) {
      append(values, "; ",
             categories.contains(index) ? fmt::format("{} = {}", categories[index], value) : value);
    }
    const auto names = series->child("tx").find_all("v");
    if (!values.empty()) {
      append(text, "\n", fmt::format("{}: {}", names.empty() ? "Series" : names.front()->text, values));
    }
  }
  return text;
}

std::string text_of_shape(const Element& shape) {
  const std::string_view role = shape.child("nvSpPr").child("nvPr").child("ph").attribute("type");
  std::string text = role == "sldNum" ? "" : text_of_paragraphs(shape.child("txBody"));
  const bool is_title = role == "title" || role == "ctrTitle";
  return is_title && !text.empty() ? "# " + on_one_line(text) : text;
}

}  // namespace

std::string text_of_shapes(Package& package, const Relationships& links, const Element& parent) {
  std::string text;
  for (const Element& element : parent.children) {
    std::string piece;
    if (element.name == "sp") {
      piece = text_of_shape(element);
    } else if (element.name == "tbl") {
      piece = text_of_table(element);
    } else if (element.name == "chart") {
      piece = text_of_chart(package.root_of(links.target(element.attribute("r:id"))));
    } else if (element.name == "relIds") {
      piece = "[Diagram]\n" + text_of_paragraphs(package.root_of(links.target(element.attribute("r:dm"))));
    } else if (element.name == "pic") {
      const std::string_view description = element.child("nvPicPr").child("cNvPr").attribute("descr");
      piece = description.empty() ? "[Picture]" : fmt::format("[Picture: {}]", on_one_line(description));
    } else {
      piece = text_of_shapes(package, links, element);
    }
    append(text, "\n", piece);
  }
  return text;
}

std::string text_of_equation(const Element& equation) {
  const std::string& name = equation.name;
  std::string text = name == "t" ? equation.text : "";
  for (const Element& child : equation.children) {
    const bool is_next_argument = child.name == "e" && &child != &equation.child("e");
    append(text, is_next_argument ? ", " : "", text_of_equation(child));
  }
  if (name == "nary") {
    const std::string_view sign = equation.child("naryPr").child("chr").attribute("val");
    return fmt::format("{}{}", sign.empty() ? "\u222B" : sign, text);
  }
  if (name == "del" && !text.empty()) {
    return "[-" + text + "-]";
  }
  static const std::map<std::string_view, std::string_view> prefixes{
      {"num", ""},  {"d", ""},    {"mr", ""},        {"den", "/"},
      {"sup", "^"}, {"sub", "_"}, {"deg", "degree"}, {"rad", "root"}};
  const auto prefix = prefixes.find(name);
  return prefix == prefixes.end() || text.empty() ? text : fmt::format("{}({})", prefix->second, text);
}

std::string raised(std::string_view text) {
  return trimmed(text).empty() ? std::string(text) : fmt::format("^({})", text);
}

std::string on_one_line(std::string_view text) {
  return replaced(replaced(trimmed(text), "\r", ""), "\n", " / ");
}

std::string table_row(const std::vector<std::string>& cells) {
  std::string row = "|";
  for (const std::string& cell : cells) {
    row += fmt::format(" {} |", replaced(on_one_line(cell), "|", "\\|"));
  }
  return row;
}

}  // namespace engine::documents::extractor
