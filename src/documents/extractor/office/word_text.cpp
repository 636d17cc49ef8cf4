#include "documents/extractor/office/word_text.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include <fmt/format.h>

#include "documents/extractor/office/drawing.hpp"
#include "documents/extractor/strings.hpp"

namespace engine::documents::extractor {
namespace {

constexpr std::int32_t max_columns = 64;

/// A property such as bold is on if it is there, unless its value turns it off.
bool is_on(const Element& property) {
  return property.exists() && (property.attribute("val").empty() || property.flag("val"));
}

/// The text of an element that stands for one character.
std::optional<std::string> character_of(const Element& element) {
  const std::string& name = element.name;
  if (name == "lastRenderedPageBreak" || (name == "br" && element.attribute("type") == "page")) {
    return std::string{page_break};
  }
  if (name == "br" || name == "cr") {
    return "\n";
  }
  if (name == "tab" || name == "ptab") {
    return "\t";
  }
  if (name == "noBreakHyphen") {
    return "-";
  }
  if (name == "sym") {
    return fmt::format("[symbol {} of {}]", element.attribute("char"), element.attribute("font"));
  }
  // Word writes an emoji like this, and as text only in the fallback.
  if (name == "symEx") {
    const std::string_view digits = element.attribute("char");
    std::int32_t code_point = -1;
    std::from_chars(digits.begin(), digits.end(), code_point, 16);
    return utf8_of(code_point);
  }
  if (name == "checkBox") {
    const Element& checked = element.child("checked");
    return is_on(checked.exists() ? checked : element.child("default")) ? "[x]" : "[ ]";
  }
  return std::nullopt;
}

bool starts_page_after(const Element& properties) {
  const Element& section = properties.child("sectPr");
  return section.exists() && section.child("type").attribute("val") != "continuous";
}

}  // namespace

WordText::WordText(Package& package, const std::string& part, WordStyles& styles)
    : package_(package), links_(package.relationships_of(part)), styles_(styles) {}

std::string WordText::text_of(const Element& element) {
  const std::string& name = element.name;
  if (name == "t" || name == "delText") {
    return element.text;
  }
  if (name == "r") {
    return text_of_run(element);
  }
  if (name == "p") {
    return text_of_paragraph(element);
  }
  if (name == "tbl") {
    return text_of_table(element);
  }
  // Properties hold no text, but have children with the same names as what does.
  if (name.ends_with("Pr")) {
    return "";
  }
  if (auto character = character_of(element)) {
    return std::move(*character);
  }
  if (name == "ins" || name == "moveTo" || name == "del" || name == "moveFrom") {
    return text_of_change(element);
  }
  if (name == "footnoteReference" || name == "endnoteReference" || name == "commentReference") {
    return refer_to_note(replaced(name, "Reference", ""), element.number("id"));
  }
  if (name == "drawing" || name == "pict" || name == "object") {
    return text_of_drawing(element);
  }
  if (name == "oMath") {
    return text_of_equation(element);
  }
  if (name == "altChunk") {
    return "[Embedded content in another format, which is not shown]\n";
  }
  const std::string text = text_of_children(element);
  const std::string address = name == "hyperlink" ? links_.target(element.attribute("r:id")) : "";
  return address.empty() || address == text ? text : fmt::format("[{}]({})", text, address);
}

std::string WordText::take_notes() {
  return std::exchange(notes_, {});
}

std::string WordText::text_of_children(const Element& parent) {
  std::string text;
  for (const Element& child : parent.children) {
    append(text, "", text_of(child));
  }
  return text;
}

std::string WordText::text_of_paragraph(const Element& paragraph) {
  const Element& properties = paragraph.child("pPr");
  // A paragraph that is deleted leaves its number to the next.
  const bool is_deleted = properties.child("rPr").child("del").exists();
  std::string marker = is_deleted ? "" : styles_.take_list_marker(properties);
  if (const std::size_t level = styles_.heading_level(properties); level > 0) {
    marker = fmt::format("{} {}{}", std::string(level, '#'), trimmed(marker), marker.empty() ? "" : " ");
  }
  std::string text = text_of_children(paragraph);
  if (!trimmed(text).empty()) {
    text.insert(text.find_first_not_of(page_break), marker);
    text.insert(text.find_last_not_of(page_break) + 1, "\n");
  }
  if (is_on(properties.child("pageBreakBefore"))) {
    text.insert(text.begin(), page_break);
  }
  return starts_page_after(properties) ? text + page_break : text;
}

std::string WordText::text_of_run(const Element& run) {
  const Element& properties = run.child("rPr");
  std::string text = text_of_children(run);
  if (trimmed(text).empty() || text.starts_with("[^")) {
    return text;
  }
  if (is_on(properties.child("vanish"))) {
    return fmt::format("[hidden: {}]", text);
  }
  if (is_on(properties.child("strike")) || is_on(properties.child("dstrike"))) {
    return fmt::format("~~{}~~", text);
  }
  return properties.child("vertAlign").attribute("val") == "superscript" ? raised(text) : text;
}

std::string WordText::text_of_table(const Element& table) {
  std::string text;
  for (const Element* row : table.find_all("tr")) {
    const Element& row_properties = row->child("trPr");
    const std::int32_t skipped = row_properties.child("gridBefore").number("val");
    std::vector<std::string> cells(static_cast<std::size_t>(std::clamp(skipped, 0, max_columns)));
    bool starts_page = false;
    for (const Element* cell : row->find_all("tc")) {
      const Element& properties = cell->child("tcPr");
      const Element& merge = properties.child("vMerge");
      const bool is_merged = merge.exists() && merge.attribute("val") != "restart";
      cells.push_back(is_merged ? std::string(merged_with_above) : text_of_children(*cell));
      starts_page = std::erase(cells.back(), page_break) > 0 || starts_page;
      const std::int32_t span = std::clamp(properties.child("gridSpan").number("val"), 1, max_columns);
      cells.insert(cells.end(), static_cast<std::size_t>(span - 1), std::string(merged_with_left));
    }
    const bool is_deleted = row_properties.child("del").exists();
    has_tracked_changes_ = has_tracked_changes_ || is_deleted;
    text += starts_page ? std::string{page_break} : "";
    text += is_deleted ? fmt::format("[-{}-]\n", table_row(cells)) : table_row(cells) + "\n";
  }
  // The blank line keeps two tables apart.
  return text + "\n";
}

std::string WordText::text_of_drawing(const Element& drawing) {
  std::string text;
  for (const Element* box : drawing.find_all("txbxContent")) {
    append(text, " ", fmt::format("[Text box: {}]", on_one_line(text_of_children(*box))));
  }
  if (text.empty()) {
    text = text_of_shapes(package_, links_, drawing);
  }
  const auto labels = drawing.find_all("docPr");
  if (text == "[Picture]" && !labels.empty() && !labels.front()->attribute("descr").empty()) {
    return fmt::format("[Picture: {}]", on_one_line(labels.front()->attribute("descr")));
  }
  return text.empty() && !drawing.find_all("imagedata").empty() ? "[Picture]" : text;
}

std::string WordText::text_of_change(const Element& change) {
  const std::string text = text_of_children(change);
  if (text.empty()) {
    return "";
  }
  has_tracked_changes_ = true;
  const bool is_added = change.name == "ins" || change.name == "moveTo";
  return is_added ? "{+" + text + "+}" : "[-" + text + "-]";
}

std::string WordText::refer_to_note(const std::string& kind, std::int32_t id) {
  if (is_in_note_) {
    return "";
  }
  const auto [entry, is_new] = note_kinds_.try_emplace(kind);
  NoteKind& notes = entry->second;
  if (const std::string part = links_.of_type(kind + "s"); is_new && !part.empty()) {
    WordText reader(package_, part, styles_);
    reader.is_in_note_ = true;
    package_.for_each(part, {kind}, [&](const Element& note) {
      const std::string_view author = note.attribute("author");
      notes.texts[note.number("id")] = fmt::format("{}{}{}", author, author.empty() ? "" : ": ",
                                                   on_one_line(reader.text_of_children(note)));
    });
  }
  const std::string mark = fmt::format("[^{}{}]", kind == "footnote" ? "" : kind + " ", ++notes.count);
  append(notes_, "", fmt::format("{}: {}\n", mark, notes.texts[id]));
  return mark;
}

}  // namespace engine::documents::extractor
