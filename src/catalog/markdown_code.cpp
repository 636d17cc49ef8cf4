#include "catalog/markdown_code.hpp"

#include <map>
#include <string>

#include "base/regex.hpp"
#include "base/text.hpp"

namespace engine::catalog {
namespace {

/// A span ends at the next run of as many backticks. A run without one is plain text.
void add_spans(std::string_view paragraph, std::vector<std::string_view>& code) {
  std::vector<std::string_view> runs;
  for (std::size_t at = paragraph.find('`'); at != std::string_view::npos;) {
    const std::size_t end = std::min(paragraph.find_first_not_of('`', at), paragraph.size());
    runs.push_back(paragraph.substr(at, end - at));
    at = paragraph.find('`', end);
  }
  std::map<std::size_t, std::size_t> last_of_length;
  for (std::size_t index = 0; index < runs.size(); ++index) {
    last_of_length[runs[index].size()] = index;
  }
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const std::string_view opening = runs[index];
    const bool is_escaped = opening.begin() != paragraph.begin() && *(opening.begin() - 1) == '\\';
    if (!is_escaped && last_of_length[opening.size()] > index) {
      do {
        ++index;
      } while (runs[index].size() != opening.size());
      code.emplace_back(opening.begin(), runs[index].end());
    }
  }
}

bool closes(std::string_view line, std::string_view fence) {
  const std::string_view marks = trim(line.substr(std::min(line.find_first_not_of(" \t>"), line.size())));
  return marks.starts_with(fence) && marks.find_first_not_of(fence.front()) == std::string_view::npos;
}

}  // namespace

std::vector<std::string_view> code_in(std::string_view markdown) {
  static const RE2 opening_fence(R"([\s>]*(?:(?:[-*+]|\d+[.)])\s+)?(?:(```+)[^`]*|(~~~+).*))");
  static const RE2 list_item(R"(\s*(?:[-*+]|\d+[.)])\s.*)");
  std::vector<std::string_view> code;
  std::string_view paragraph;
  const auto end_paragraph = [&] { add_spans(std::exchange(paragraph, {}), code); };
  std::string fence;
  bool in_list = false;
  for (const std::string_view line : split(markdown, '\n')) {
    std::string backticks;
    std::string tildes;
    if (!fence.empty()) {
      code.push_back(line);
      fence = closes(line, fence) ? "" : fence;
    } else if (RE2::FullMatch(for_re2(line), opening_fence, &backticks, &tildes)) {
      end_paragraph();
      fence = backticks + tildes;
    } else if (trim(line).empty()) {
      end_paragraph();
    } else if (paragraph.empty() && !in_list && (line.starts_with("    ") || line.starts_with('\t'))) {
      code.push_back(line);
    } else {
      const bool is_item = RE2::FullMatch(for_re2(line), list_item);
      in_list = is_item || (in_list && (!paragraph.empty() || line.front() == ' ' || line.front() == '\t'));
      if (is_item) {
        end_paragraph();
      }
      paragraph = {paragraph.empty() ? line.begin() : paragraph.begin(), line.end()};
    }
  }
  end_paragraph();
  return code;
}

}  // namespace engine::catalog
