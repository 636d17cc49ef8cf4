#include <algorithm>
#include <array>
#include <cstring>

#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "documents/extractor/document.hpp"
#include "documents/extractor/strings.hpp"
#include "sandbox/helper/system.hpp"

namespace engine::documents::extractor {
namespace {

using sandbox::helper::read_from;
using sandbox::helper::require;

constexpr std::int64_t max_pages = 10'000;
constexpr std::size_t max_error_bytes = 4096;
/// A scan may have a stamp or a page number in real text.
constexpr std::size_t max_stamp_bytes = 20;

/// Runs poppler's programs on standard input.
class Poppler {
 public:
  [[nodiscard]] bool found_damage() const { return found_damage_; }

  std::size_t page_count() {
    constexpr std::string_view label = "\nPages:";
    const std::string facts = run({"pdfinfo", "-"});
    // The title comes earlier, and could hold the same word.
    const std::size_t at = facts.rfind(label);
    const auto count = at == npos ? 0 : std::strtoll(&facts[at + label.size()], nullptr, 10);
    if (count > max_pages) {
      refuse("too_large", fmt::format("the PDF has {} pages, and the limit is {}", count, max_pages));
    }
    return static_cast<std::size_t>(count);
  }

  std::vector<std::string> texts(std::size_t first, std::size_t last) {
    // Without -layout, the cells of a table come column by column.
    const std::string text = run({"pdftotext", "-layout", "-enc", "UTF-8", "-f", std::to_string(first), "-l",
                                  std::to_string(last), "-", "-"});
    if (first == last) {
      return {replaced(text.substr(0, text.rfind('\f')), "\f", "\uFFFD")};
    }
    if (const auto pages = pieces_of(text, '\f'); pages.size() == last - first + 1) {
      return {pages.begin(), pages.end()};
    }
    // A form feed ends each page, but some fonts have a glyph with that code too.
    std::vector<std::string> pages;
    for (std::size_t number = first; number <= last; ++number) {
      pages.push_back(texts(number, number).front());
    }
    return pages;
  }

  Picture picture(std::size_t page) {
    const std::string number = std::to_string(page);
    return {"image/jpeg", run({"pdftoppm", "-jpeg", "-scale-to", "1568", "-f", number, "-l", number, "-"})};
  }

 private:
  std::string run(std::vector<std::string> arguments) {
    std::vector<char*> pointers(arguments.size() + 1);
    std::ranges::transform(arguments, pointers.begin(), [](std::string& text) { return text.data(); });
    std::array<int, 2> output{};
    const int errors = memfd_create("errors", MFD_CLOEXEC);
    require(errors >= 0 && pipe(output.data()) == 0 && lseek(STDIN_FILENO, 0, SEEK_SET) == 0, "make a pipe");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    pid_t child = 0;
    if (const int cause = posix_spawnp(&child, pointers[0], &actions, nullptr, pointers.data(), environ)) {
      refuse("unavailable", fmt::format("cannot run {}: {}. Install the poppler-utils package", arguments[0],
                                        std::strerror(cause)));
    }
    posix_spawn_file_actions_destroy(&actions);
    close(output[1]);
    std::string printed = read_from(output[0], max_text_bytes + 1);
    check_text_size(printed.size());
    int status = 0;
    waitpid(child, &status, 0);
    lseek(errors, 0, SEEK_SET);
    judge(status, read_from(errors, max_error_bytes));
    close(output[0]);
    close(errors);
    return printed;
  }

  void judge(int status, std::string_view errors) {
    if (status != 0 && (errors.contains("Incorrect password") || errors.contains("security handler"))) {
      refuse("unsupported_type", "the PDF is encrypted, and needs a password. Save a copy without one");
    }
    if (status != 0) {
      refuse("unreadable",
             fmt::format("the PDF is broken or cut short. {}", errors.substr(0, errors.find('\n'))));
    }
    found_damage_ = found_damage_ || errors.contains("Syntax Error");
  }

  bool found_damage_ = false;
};

/// Without the left margin and repeated blank lines.
std::string tidied(std::string_view page) {
  const std::vector<std::string_view> lines = pieces_of(page, '\n');
  std::size_t margin = npos;
  for (const std::string_view line : lines) {
    margin = std::min(margin, line.find_first_not_of(' '));
  }
  std::string text;
  bool is_after_blank = false;
  for (const std::string_view line : lines) {
    const bool is_blank = trimmed(line).empty();
    if (!is_blank) {
      append(text, is_after_blank ? "\n\n" : "\n", line.substr(margin));
    }
    is_after_blank = is_blank;
  }
  return text.empty() ? text : text + "\n";
}

}  // namespace

Document read_pdf(const Selection& selection) {
  Poppler poppler;
  Document document{.page_count = poppler.page_count()};
  const std::vector<std::size_t> numbers = selection.page_numbers(document.page_count, "page");
  if (numbers.empty()) {
    refuse("unreadable", "the PDF is broken: it has no pages");
  }
  if (selection.wants_pictures && numbers.size() > max_pictures) {
    refuse("invalid_input", fmt::format("with `image`, give at most {} `pages`", max_pictures));
  }
  const std::vector<std::string> texts = poppler.texts(numbers.front(), numbers.back());
  std::size_t textless = 0;
  for (const std::size_t number : numbers) {
    std::string text = tidied(texts.at(number - numbers.front()));
    textless += text.empty() ? 1 : 0;
    if (selection.wants_pictures) {
      document.pictures.push_back(poppler.picture(number));
    } else if (text.size() <= max_stamp_bytes) {
      document.has_unshown_pictures = true;
    }
    document.pages.push_back(
        {fmt::format("Page {}{}", number, text.empty() ? " (no text)" : ""), std::move(text)});
  }
  document.summary = fmt::format("A PDF of {}.", counted(document.page_count, "page"));
  if (textless > 0) {
    document.summary += fmt::format(" No text is on {}, which may be scanned.", counted(textless, "page"));
  }
  if (poppler.found_damage()) {
    document.summary += " The file has faults, so some text may be missing.";
  }
  return document;
}

}  // namespace engine::documents::extractor
