#include "documents/extractor/excerpt.hpp"

#include <fmt/format.h>

#include "documents/extractor/strings.hpp"

namespace engine::documents::extractor {
namespace {

constexpr std::size_t max_line_bytes = 8000;

/// Takes a line with its line break, or else as much of it as an excerpt should hold. It ends between words
/// if it can, so that a secret stays whole and can be masked.
std::string_view take_line(std::string_view& text) {
  const std::string_view start = text.substr(0, max_line_bytes);
  std::size_t end = start.find('\n') + 1;
  if (end == 0 && start.size() < text.size()) {
    end = start.find_last_of(" \t,;\"") + 1;
  }
  if (end == 0) {
    end = start.size();
    while (end < text.size() && (static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80U) {
      ++end;
    }
  }
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(end);
  return line;
}

/// The lines that hold the phrase. In prose it may run on into the next line.
std::vector<std::size_t> find_phrase(const std::vector<std::string_view>& lines, const std::string& phrase,
                                     bool is_prose) {
  std::vector<std::size_t> found;
  std::string next = lines.empty() ? "" : folded(lines.front());
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const std::string line = std::move(next);
    next = index + 1 < lines.size() ? folded(lines[index + 1]) : "";
    if ((is_prose ? fmt::format("{} {}", line, next) : line).find(phrase) < line.size()) {
      found.push_back(index);
    }
  }
  return found;
}

std::string heading_of(const Page& page, bool is_continued) {
  return page.label.empty() ? ""
                            : fmt::format("--- {}{} ---\n", page.label, is_continued ? ", continued" : "");
}

void end_line(std::string& text) {
  if (!text.empty() && !text.ends_with('\n')) {
    text += '\n';
  }
}

}  // namespace

void keep_matches(Document& document, std::string_view query) {
  const std::string phrase = folded(query);
  const std::size_t neighbours = document.is_table ? 0 : 1;
  std::size_t matches = 0;
  for (Page& page : document.pages) {
    const std::vector<std::string_view> lines = pieces_of(page.text, '\n');
    std::string kept;
    std::size_t next = 0;
    for (const std::size_t match : find_phrase(lines, phrase, !document.is_table)) {
      ++matches;
      const std::size_t first = match - std::min(match, neighbours);
      kept += first > next && next > 0 && !document.is_table ? "...\n" : "";
      for (next = std::max(next, first); next <= match + neighbours && next < lines.size(); ++next) {
        kept.append(lines[next]).append("\n");
      }
    }
    page.text = std::move(kept);
  }
  std::erase_if(document.pages, [](const Page& page) { return page.text.empty(); });
  document.summary += fmt::format(" The query is found in {}.", counted(matches, "line"));
}

Excerpt cut_excerpt(const Document& document, const Window& window) {
  Excerpt excerpt;
  std::string& text = excerpt.text;
  std::size_t number = 0;
  for (const Page& page : document.pages) {
    const std::size_t first = number + 1;
    for (std::string_view rest = page.text; number < first || !rest.empty();) {
      const std::string_view line = take_line(rest);
      if (++number < window.offset) {
        continue;
      }
      const bool needs_heading = number == first || number == window.offset;
      const std::string heading = needs_heading ? heading_of(page, number > first) : "";
      const bool is_full = number - window.offset >= window.max_lines ||
                           text.size() + heading.size() + line.size() > window.max_bytes;
      if (is_full && number > window.offset) {
        excerpt.next_offset = number;
        end_line(text);
        return excerpt;
      }
      text.append(heading).append(line);
    }
  }
  if (window.offset > std::max<std::size_t>(number, 1)) {
    refuse("invalid_input", fmt::format("the offset is past the end: there are {}", counted(number, "line")));
  }
  end_line(text);
  return excerpt;
}

}  // namespace engine::documents::extractor
