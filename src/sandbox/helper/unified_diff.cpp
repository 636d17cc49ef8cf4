#include "sandbox/helper/unified_diff.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include <dtl/dtl.hpp>

#include "sandbox/helper/text_encoding.hpp"

namespace engine::sandbox::helper {
namespace {

constexpr std::size_t context_lines = 3;
/// From the first change to the last.
constexpr std::size_t max_compared_lines = 200'000;
constexpr std::size_t max_comparisons = 2'000'000;

/// Each has its line break, if the text had one.
using Lines = std::vector<std::string_view>;

struct DiffLine {
  char sign;
  std::string_view text;
};

std::size_t count_lines(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count(text, '\n'));
}

Lines lines_of(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

/// Removes the lines that both texts begin and end with, except for context. Returns how many went from the
/// start.
std::size_t drop_common_ends(std::string_view& before, std::string_view& after) {
  auto start = static_cast<std::size_t>(std::ranges::mismatch(before, after).in1 - before.begin());
  for (std::size_t line = 0; line <= context_lines && start != std::string_view::npos; ++line) {
    start = before.substr(0, start).rfind('\n');
  }
  start = start == std::string_view::npos ? 0 : start + 1;
  const std::size_t dropped = count_lines(before.substr(0, start));
  before.remove_prefix(start);
  after.remove_prefix(start);

  const auto same = static_cast<std::size_t>(std::ranges::mismatch(before, after).in1 - before.begin());
  const std::string_view old_rest = before.substr(same);
  const std::string_view new_rest = after.substr(same);
  const auto last_difference =
      std::mismatch(old_rest.rbegin(), old_rest.rend(), new_rest.rbegin(), new_rest.rend()).first;
  std::string_view tail(last_difference.base(), old_rest.end());
  for (std::size_t line = 0; line <= context_lines; ++line) {
    tail.remove_prefix(tail.contains('\n') ? tail.find('\n') + 1 : tail.size());
  }
  before.remove_suffix(tail.size());
  after.remove_suffix(tail.size());
  return dropped;
}

/// The shortest diff of unrelated texts takes quadratic time. Past a limit this calls all lines equal, which
/// ends the search.
class BoundedComparison {
 public:
  bool impl(std::string_view left, std::string_view right) const {
    return ++comparisons_ > max_comparisons || left == right;
  }

 private:
  mutable std::size_t comparisons_ = 0;
};

/// Within each change, the removed lines come first.
std::vector<DiffLine> align(const Lines& before, const Lines& after) {
  dtl::Diff<std::string_view, Lines, BoundedComparison> search(before, after);
  search.compose();
  std::vector<DiffLine> lines;
  std::vector<DiffLine> added;
  const auto end_change = [&] {
    lines.insert(lines.end(), added.begin(), added.end());
    added.clear();
  };
  auto old_line = before.begin();
  auto new_line = after.begin();
  for (const auto& [text, step] : search.getSes().getSequence()) {
    const std::string_view old_text = step.type == dtl::SES_ADD ? "" : *old_line++;
    const std::string_view new_text = step.type == dtl::SES_DELETE ? "" : *new_line++;
    if (old_text == new_text) {
      end_change();
      lines.push_back({' ', old_text});
      continue;
    }
    if (!old_text.empty()) {
      lines.push_back({'-', old_text});
    }
    if (!new_text.empty()) {
      added.push_back({'+', new_text});
    }
  }
  end_change();
  return lines;
}

/// How many lines of each text lie before some point.
struct Position {
  std::size_t in_old = 0;
  std::size_t in_new = 0;

  void pass(std::span<const DiffLine> lines) {
    for (const DiffLine& line : lines) {
      in_old += line.sign == '+' ? 0 : 1;
      in_new += line.sign == '-' ? 0 : 1;
    }
  }
};

/// An empty range is named by the line before it.
std::string range(std::size_t start, std::size_t end) {
  return std::to_string(start == end ? start : start + 1) + "," + std::to_string(end - start);
}

void append_hunk(std::string& diff, std::span<const DiffLine> hunk, Position& position) {
  const Position start = position;
  position.pass(hunk);
  diff +=
      "@@ -" + range(start.in_old, position.in_old) + " +" + range(start.in_new, position.in_new) + " @@\n";
  for (const DiffLine& line : hunk) {
    diff += line.sign;
    diff += line.text;
    diff += line.text.ends_with('\n') ? "" : "\n\\ No newline at end of file\n";
  }
}

void append_hunks(std::string& diff, std::span<const DiffLine> lines, Position position) {
  std::size_t done = 0;
  for (std::size_t first = 0; first < lines.size(); ++first) {
    if (lines[first].sign == ' ') {
      continue;
    }
    // Changes whose contexts would touch share a hunk.
    std::size_t last = first;
    for (std::size_t next = first; next < lines.size() && next <= last + 2 * context_lines + 1; ++next) {
      last = lines[next].sign == ' ' ? last : next;
    }
    const std::size_t start = first - std::min(first, context_lines);
    position.pass(lines.subspan(done, start - done));
    done = std::min(last + context_lines + 1, lines.size());
    append_hunk(diff, lines.subspan(start, done - start), position);
    first = last;
  }
}

/// As git writes it: in quotes if it needs escapes, and with a tab after it if it has a space.
std::string header_name(std::string_view name) {
  std::string escaped;
  for (const unsigned char byte : name) {
    if (byte < ' ' || byte == '"' || byte == '\\') {
      escaped += '\\';
      for (const unsigned shift : {6U, 3U, 0U}) {
        escaped += static_cast<char>('0' + ((byte >> shift) & 7U));
      }
    } else {
      escaped += static_cast<char>(byte);
    }
  }
  if (escaped != name) {
    return '"' + escaped + '"';
  }
  return name.contains(' ') ? escaped + '\t' : escaped;
}

}  // namespace

std::string unified_diff(std::string_view path, std::optional<std::string_view> before,
                         std::string_view after) {
  if (before == after) {
    return "";
  }
  const std::string old_name = before ? header_name("a/" + std::string(path)) : "/dev/null";
  const std::string new_name = header_name("b/" + std::string(path));
  std::string_view old_text = before.value_or("");
  if (is_binary(old_text) || is_binary(after)) {
    return "Binary files " + old_name + " and " + new_name + " differ\n";
  }
  std::string diff = "--- " + old_name + "\n+++ " + new_name + "\n";
  const std::size_t skipped = drop_common_ends(old_text, after);
  if (std::max(count_lines(old_text), count_lines(after)) > max_compared_lines) {
    return diff + std::string(diff_cut_mark);
  }
  append_hunks(diff, align(lines_of(old_text), lines_of(after)), {skipped, skipped});
  if (diff.size() > max_diff_bytes) {
    // A cut within a line could leave part of a secret, which no mask would recognise.
    diff.resize(diff.rfind('\n', max_diff_bytes - diff_cut_mark.size() - 1) + 1);
    diff += diff_cut_mark;
  }
  return diff;
}

}  // namespace engine::sandbox::helper
