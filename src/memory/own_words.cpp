#include "memory/own_words.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/regex.hpp"
#include "base/text.hpp"
#include "memory/wording.hpp"

namespace engine::memory {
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

constexpr auto clause_marks =
    std::to_array<std::string_view>({", ", "; ", " - ", " – ", "—", "，", "、", "；", "، ", "\n"});
constexpr auto conjunctions =
    std::to_array<std::string_view>({" and ", " but ", " und ", " aber ", " et ", " y ", " pero ", " e ",
                                     " och ", " og ", " és ", " ve ", " и "});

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

/// Whether a mail starts with this line: a header, a mail program's banner, or a greeting below other text.
bool starts_mail(std::string_view line, bool is_first) {
  static const RE2 header(
      R"((?i)^[*_#\s]*(?:from|subject|von|betreff|de|objet|asunto)[*_ ]*:|(?:forwarded|original) message)");
  static const RE2 greeting(R"((?i)(?:hi|hello|hey|dear|hallo|liebe|lieber|bonjour|hola)(?: \S+){0,3},)");
  return RE2::PartialMatch(for_re2(line), header) || (!is_first && RE2::FullMatch(for_re2(line), greeting));
}

/// Words before a colon that announce someone else's text.
struct Introduction {
  /// What follows the colon on its line.
  std::string_view rest;
  /// It ends as "Bob wrote:" does, which mail programs put above lines that they mark with `>`.
  bool is_attribution = false;
};

std::optional<Introduction> introduction_in(std::string_view line) {
  // The colon must be in the same sentence. A full stop in an address or after "Dr" ends none.
  static const RE2 pattern(
      R"((?i)(?:\b(wrote|writes|says|said|replied|schrieb)\b|(écrit|escribió)|)"
      R"(\b(?:e?mails?|messages?|letter|memo|thread|transcript|nachricht|summari[sz]e|translate)\b))"
      R"((?:[^.!?]|[.!?]\S|\b\w{1,3}\.)*?:[*_]*(?:\s+|$)(.*))");
  re2::StringPiece verb;
  re2::StringPiece accented_verb;
  re2::StringPiece rest;
  if (!RE2::PartialMatch(for_re2(line), pattern, &verb, &accented_verb, &rest)) {
    return std::nullopt;
  }
  return Introduction{{rest.data(), rest.size()}, !verb.empty() || !accented_verb.empty()};
}

/// Whether introduced text that starts with `line` has a marked end, below which the user may go on. A pasted
/// mail may itself open with a quotation or a ruled line.
bool has_marked_end(std::string_view line, const Introduction& introduction) {
  const bool is_fence = !closer_of(line).empty() && line.find_first_of("`~\"'") == 0;
  return is_fence || (introduction.is_attribution && line.starts_with('>'));
}

bool is_indented(std::string_view line) {
  return line.starts_with("    ") || line.starts_with('\t');
}

/// Empty if `line` ends the fenced block.
std::string closer_after(std::string_view line, const std::string& closer) {
  return line.starts_with(closer) && line == closer_of(line) ? "" : closer;
}

void blank_out_blocks(std::string& text) {
  const std::string original = text;
  const auto offset_of = [&](std::string_view part) {
    return static_cast<std::size_t>(part.data() - original.data());
  };
  std::string closer;
  std::size_t first_fence = text.size();
  std::optional<Introduction> introduction;
  bool in_quotation = false;
  bool is_first = true;
  for (const std::string_view untrimmed : split(original, '\n')) {
    const std::string_view line = trim(untrimmed);
    const std::size_t begin = offset_of(untrimmed);
    // As in Markdown, a quotation goes on until an empty line.
    in_quotation = closer.empty() && !line.empty() && (in_quotation || line.starts_with('>'));
    if (line.empty()) {
      continue;
    }
    const bool is_open_text = closer.empty() && !line.starts_with('>');
    if ((introduction && !has_marked_end(line, *introduction)) ||
        (is_open_text && starts_mail(line, is_first))) {
      blank_out(text, begin, text.size());
      return;
    }
    is_first = false;
    if (in_quotation || !closer.empty() || !closer_of(line).empty() || is_indented(untrimmed)) {
      blank_out(text, begin, begin + untrimmed.size());
    }
    introduction = is_open_text ? introduction_in(line) : std::nullopt;
    if (introduction && !introduction->rest.empty()) {
      blank_out(text, offset_of(introduction->rest), text.size());
      return;
    }
    if (!closer.empty()) {
      closer = closer_after(line, closer);
    } else if (closer = closer_of(line); !closer.empty()) {
      first_fence = std::min(first_fence, begin);
    }
  }
  // A fence that is left over shows that one of the others was inside a block, and did not end it.
  if (!closer.empty()) {
    blank_out(text, first_fence, text.size());
  }
}

/// Blanks out elements such as <email>...</email>, whose tags stand between `left` and `right`.
void blank_out_elements(std::string& text, char left, char right) {
  const std::string closing{left, '/'};
  std::size_t blanked_to = 0;
  for (std::size_t close = text.find(closing); close != std::string::npos;
       close = text.find(closing, close + 1)) {
    const std::size_t end = text.find(right, close);
    if (end == std::string::npos) {
      return;
    }
    const std::string_view before = std::string_view(text).substr(blanked_to, close - blanked_to);
    const std::size_t open = before.rfind(left + text.substr(close + 2, end - close - 2));
    // Without its opening tag, all before it may be the element's.
    blank_out(text, blanked_to + (open == std::string::npos ? 0 : open), end + 1);
    blanked_to = open == std::string::npos ? end + 1 : blanked_to;
  }
}

enum class MarkRole { none, opens, closes };

/// What the text at `at` does to a quotation. An apostrophe inside a word does nothing.
MarkRole role_at(std::string_view text, std::size_t at, const Marks& marks, bool is_inside) {
  const auto is_gap_at = [&](std::size_t position) {
    return position >= text.size() || std::isspace(static_cast<unsigned char>(text[position])) != 0;
  };
  const bool may_open = text.substr(at).starts_with(marks.open) && !is_letter_at(text, at - 1);
  const bool may_close =
      text.substr(at).starts_with(marks.close) && !is_letter_at(text, at + marks.close.size());
  if (may_open && may_close) {
    const bool gap_after = is_gap_at(at + marks.close.size());
    const bool opens = is_gap_at(at - 1) == gap_after ? !is_inside : !gap_after;
    return opens ? MarkRole::opens : MarkRole::closes;
  }
  if (may_open) {
    return MarkRole::opens;
  }
  return may_close ? MarkRole::closes : MarkRole::none;
}

struct Span {
  std::size_t begin;
  std::size_t end;
};

/// The outermost quotations between these marks.
std::vector<Span> quotations_in(std::string_view text, const Marks& marks) {
  std::vector<Span> spans;
  std::size_t depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const MarkRole role = role_at(text, at, marks, depth > 0);
    if (role == MarkRole::opens && depth++ == 0) {
      spans.push_back({at, at});
    } else if (role == MarkRole::closes && !spans.empty()) {
      // A mark too many shows that an earlier one, as in "the clients' files", did not end the quotation.
      depth -= depth > 0 ? 1 : 0;
      spans.back().end = at + marks.close.size();
    }
  }
  // Other marks than these have uses in which nothing closes them.
  if (depth > 0 && (marks.open == "\"" || marks.open == "“")) {
    spans.back().end = text.size();
  }
  return spans;
}

void blank_out_quotations(std::string& text, std::size_t min_words) {
  for (const Marks& marks : quotation_marks) {
    for (const auto [begin, end] : quotations_in(text, marks)) {
      if (placed_words(std::string_view(text).substr(begin, end - begin)).size() >= min_words) {
        blank_out(text, begin, end);
      }
    }
  }
}

}  // namespace

std::optional<std::string> own_sentences(std::string_view message, std::string_view quotation) {
  std::string own(message);
  blank_out_blocks(own);
  blank_out_elements(own, '<', '>');
  blank_out_elements(own, '[', ']');
  blank_out_quotations(own, min_quoted_words);
  auto sentences = sentences_quoted(own, quotation);
  return sentences && !sentences->contains(blank) ? sentences : std::nullopt;
}

std::optional<std::string> own_clauses(std::string_view message, std::string_view quotation) {
  const auto sentences = own_sentences(message, quotation);
  if (!sentences) {
    return std::nullopt;
  }
  const std::vector<PlacedWord> words = placed_words(*sentences);
  const auto quoted =
      std::ranges::search(words, placed_words(quotation), {}, &PlacedWord::text, &PlacedWord::text);
  if (quoted.empty()) {
    return std::nullopt;
  }
  const std::string_view text = *sentences;
  std::size_t begin = 0;
  std::size_t end = text.size();
  const auto cut_at = [&](std::string_view mark) {
    if (const std::size_t at = text.substr(0, quoted.front().begin).rfind(mark);
        at != std::string_view::npos) {
      begin = std::max(begin, at + mark.size());
    }
    end = std::min(end, text.find(mark, quoted.back().end));
  };
  std::ranges::for_each(clause_marks, cut_at);
  std::ranges::for_each(conjunctions, cut_at);
  std::string clauses(trim(text.substr(begin, end - begin)));
  // A few words in quotation marks count as part of the user's sentence, but are not theirs by themselves.
  std::string unquoted = *sentences;
  blank_out_quotations(unquoted, 0);
  const bool has_own_words = !placed_words(std::string_view(unquoted).substr(begin, end - begin)).empty();
  return has_own_words ? std::optional(std::move(clauses)) : std::nullopt;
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

}  // namespace engine::memory
