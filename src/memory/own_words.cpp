#include "memory/own_words.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.hpp"
#include "memory/wording.hpp"

namespace engine {
namespace {

constexpr std::size_t max_instruction_bytes = 1000;
constexpr double min_instruction_support = 0.5;
/// Fewer words in quotation marks are a name or a term within the user's own sentence.
constexpr std::size_t min_quoted_words = 4;
/// Stands for each byte of other people's text. It is no part of any word.
constexpr char blank = '\x01';

struct Marks {
  std::string_view open;
  std::string_view close;
};

constexpr std::array<Marks, 11> quotation_marks{{{"\"", "\""},
                                                 {"„", "“"},
                                                 {"„", "”"},
                                                 {"“", "”"},
                                                 {"«", "»"},
                                                 {"»", "«"},
                                                 {"「", "」"},
                                                 {"『", "』"},
                                                 {"‘", "’"},
                                                 {"'", "'"},
                                                 {"`", "`"}}};

bool is_letter_at(std::string_view text, std::size_t position) {
  return position < text.size() && std::isalnum(static_cast<unsigned char>(text[position])) != 0;
}

void blank_out(std::string& text, std::size_t begin, std::size_t end) {
  for (std::size_t position = begin; position < end; ++position) {
    text[position] = text[position] == '\n' ? '\n' : blank;
  }
}

/// What closes the block that this line opens with a fence or a ruled line. Empty if it opens none.
std::string closer_of(std::string_view line) {
  for (const std::string_view fence : {"```", "~~~", R"(""")", "'''", "---", "===", "___", "***"}) {
    if (line.starts_with(fence)) {
      return std::string(line.substr(0, line.find_first_not_of(fence.front())));
    }
  }
  return "";
}

/// Whether a mail program or a person introduces someone else's text with this line. That text has no marked
/// end.
bool starts_forwarded_text(std::string_view line) {
  const std::string lower = ascii_lower(line);
  const auto starts = [&](std::string_view start) { return lower.starts_with(start); };
  const auto ends = [&](std::string_view end) { return lower.ends_with(end); };
  return lower.contains("forwarded message") || lower.contains("original message") ||
         std::ranges::any_of(std::array{"from:", "subject:", "von:", "betreff:", "de :", "de:"}, starts) ||
         std::ranges::any_of(
             std::array{"wrote:", "writes:", "says:", "said:", "mail:", "écrit :", "escribió:"}, ends) ||
         (lower.contains(" schrieb ") && ends(":"));
}

void blank_out_blocks(std::string& text) {
  const std::string original = text;
  std::string closer;
  bool is_forwarded = false;
  bool follows_introduction = false;
  for (const std::string_view untrimmed : split(original, '\n')) {
    const std::string_view line = trim(untrimmed);
    const bool is_indented = untrimmed.starts_with("    ") || untrimmed.starts_with('\t');
    const bool is_marked = line.starts_with('>') || !closer.empty() || !closer_of(line).empty();
    if (!line.empty() && std::exchange(follows_introduction, false)) {
      // Marked text ends where its marks do, and the user may go on below it.
      is_forwarded = !is_marked;
    }
    if (is_marked || is_indented || is_forwarded) {
      const auto begin = static_cast<std::size_t>(untrimmed.data() - original.data());
      blank_out(text, begin, begin + untrimmed.size());
    }
    if (!closer.empty()) {
      closer = line.starts_with(closer) ? "" : closer;
    } else if (!is_forwarded && !line.starts_with('>')) {
      follows_introduction = follows_introduction || starts_forwarded_text(line);
      closer = follows_introduction ? "" : closer_of(line);
    }
  }
}

/// Blanks out elements such as <email>...</email>.
void blank_out_elements(std::string& text) {
  std::size_t blanked_to = 0;
  for (std::size_t close = text.find("</"); close != std::string::npos; close = text.find("</", close + 1)) {
    const std::size_t end = text.find('>', close);
    if (end == std::string::npos) {
      return;
    }
    const std::string_view before = std::string_view(text).substr(blanked_to, close - blanked_to);
    const std::size_t open = before.rfind("<" + text.substr(close + 2, end - close - 2));
    // Without its opening tag, all before it may be the element's.
    blank_out(text, blanked_to + (open == std::string::npos ? 0 : open), end + 1);
    blanked_to = open == std::string::npos ? end + 1 : blanked_to;
  }
}

/// The next place of `mark` that is not an apostrophe or a sign for inches.
std::size_t find_mark(std::string_view text, std::string_view mark, std::size_t from, bool opens) {
  std::size_t found = text.find(mark, from);
  while (found != std::string_view::npos && is_letter_at(text, opens ? found - 1 : found + mark.size())) {
    found = text.find(mark, found + 1);
  }
  return found;
}

void blank_out_quotations(std::string& text, std::size_t min_words) {
  for (const auto& [opening, closing] : quotation_marks) {
    for (std::size_t open = find_mark(text, opening, 0, true); open != std::string::npos;) {
      const std::size_t close = find_mark(text, closing, open + opening.size(), false);
      if (close == std::string::npos) {
        break;
      }
      const std::size_t end = close + closing.size();
      if (placed_words(std::string_view(text).substr(open, end - open)).size() >= min_words) {
        blank_out(text, open, end);
      }
      open = find_mark(text, opening, end, true);
    }
  }
}

}  // namespace

std::optional<std::string> own_sentences(std::string_view message, std::string_view quotation) {
  std::string own(message);
  blank_out_blocks(own);
  blank_out_elements(own);
  blank_out_quotations(own, min_quoted_words);
  auto sentences = sentences_quoted(own, quotation);
  return sentences && !sentences->contains(blank) ? sentences : std::nullopt;
}

std::optional<std::string> instruction_in(std::string_view message, std::string_view quotation,
                                          std::string_view proposed) {
  auto sentences = own_sentences(message, quotation);
  if (!sentences || sentences->size() > max_instruction_bytes) {
    return std::nullopt;
  }
  std::string unquoted = *sentences;
  blank_out_quotations(unquoted, 0);
  return support_for(proposed, unquoted) >= min_instruction_support ? sentences : std::nullopt;
}

}  // namespace engine
