#include <algorithm>

#include <fmt/format.h>

#include "documents/extractor/office/drawing.hpp"
#include "documents/extractor/office/word_text.hpp"
#include "documents/extractor/strings.hpp"

namespace engine::documents::extractor {
namespace {

constexpr std::size_t max_title_bytes = 100;

/// Each different header and footer, once.
std::string margins_of(Package& package, const Relationships& links, WordStyles& styles) {
  std::string text;
  for (const auto& [type, label] : {std::pair{"header", "Header"}, std::pair{"footer", "Footer"}}) {
    for (const std::string& part : links.all_of_type(type)) {
      const std::string content = on_one_line(WordText(package, part, styles).text_of(package.root_of(part)));
      const std::string line = fmt::format("[{}: {}]\n", label, content);
      text += content.empty() || text.contains(line) ? "" : line;
    }
  }
  return text;
}

/// An author's page break is often followed by the layout's own, so an empty page does not count.
std::vector<Page> split_at_breaks(std::string_view text) {
  std::vector<Page> pages;
  for (const std::string_view page : pieces_of(text, page_break)) {
    if (!trimmed(page).empty()) {
      pages.push_back(
          {fmt::format("Page {}", pages.size() + 1), std::string(page) + (page.ends_with('\n') ? "" : "\n")});
    }
  }
  return pages;
}

struct Block {
  std::string text;
  std::size_t heading_level = 0;
};

/// A part begins at each heading of the first or second level, unless it follows another heading.
std::vector<Page> split_at_headings(const std::vector<Block>& blocks) {
  std::vector<Page> parts;
  bool has_body = false;
  for (const Block& block : blocks) {
    // A break between two words of a paragraph must keep them apart.
    const std::string text = replaced(replaced(block.text, "\n\f", "\n"), " \f", " ");
    const std::string_view content = trimmed(text);
    if (content.empty()) {
      continue;
    }
    const bool is_heading = block.heading_level == 1 || block.heading_level == 2;
    if (parts.empty() || (is_heading && has_body)) {
      std::string label = fmt::format("Part {}", parts.size() + 1);
      if (const auto title = content.substr(0, content.find_first_of("\n\f"));
          is_heading && title.size() <= max_title_bytes) {
        label += fmt::format(": {}", title.substr(title.find(' ') + 1));
      }
      parts.push_back({std::move(label)});
    }
    has_body = !is_heading;
    parts.back().text +=
        replaced(std::string_view(text).substr(text.find_first_not_of(page_break)), "\f", "\n");
  }
  return parts;
}

/// The count that the last program to lay the document out has left in it.
std::size_t saved_page_count(Package& package) {
  const Relationships links = package.relationships_of("");
  const std::string part = links.of_type("extended-properties");
  const Element properties = package.root_of(package.has(part) ? part : "");
  return static_cast<std::size_t>(integer_in(properties.child("Pages").text).value_or(0));
}

}  // namespace

Document read_word(Package& package, const std::string& part, const Selection& selection) {
  const Relationships links = package.relationships_of(part);
  WordStyles styles(package, links);
  WordText reader(package, part, styles);
  std::vector<Block> blocks;
  std::string whole;
  package.for_each(part, {"p", "tbl", "altChunk"}, [&](const Element& element) {
    std::string text = reader.text_of(element);
    text.insert(text.find_last_not_of(page_break) + 1, reader.take_notes());
    append(whole, "", text);
    blocks.push_back({std::move(text), styles.heading_level(element.child("pPr"))});
  });

  // Pages exist only in a layout, so they are cited only if the breaks account for all of them. A count of 1
  // is often a template's.
  std::vector<Page> pages = split_at_breaks(whole);
  const bool knows_pages = pages.size() > 1 && pages.size() == saved_page_count(package);
  if (!knows_pages) {
    pages = split_at_headings(blocks);
  }
  if (const std::string margins = margins_of(package, links, styles); !margins.empty()) {
    (pages.empty() ? pages.emplace_back("Part 1") : pages.front()).text.insert(0, margins);
  }
  const std::string_view noun = knows_pages ? "page" : "part";
  Document document{.summary = fmt::format("A Word document of {}.", counted(pages.size(), noun)),
                    .page_count = pages.size()};
  if (!knows_pages) {
    document.summary += " It does not record where its pages end, so cite its headings.";
  }
  if (reader.has_tracked_changes()) {
    document.summary += " Its tracked changes are shown as {+inserted+} and [-deleted-].";
  }
  for (const std::size_t number : selection.page_numbers(pages.size(), noun)) {
    document.pages.push_back(std::move(pages[number - 1]));
  }
  return document;
}

}  // namespace engine::documents::extractor
