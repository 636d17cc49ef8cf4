#include "permissions/command_pattern.hpp"

#include <algorithm>
#include <cstring>

#include <fnmatch.h>
#include <re2/re2.h>

#include "base/text.hpp"
#include "permissions/shell/name_list.hpp"

namespace engine::permissions {
namespace {

using Pieces = std::vector<std::string>;

constexpr std::string_view escapable = "*()\\";
/// How many words of one command are tried as its subcommand.
constexpr int max_subcommands = 8;

Pieces pieces_of_pattern(std::string_view text) {
  Pieces pieces(1);
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '*') {
      pieces.emplace_back();
      continue;
    }
    if (text[at] == '\\' && at + 1 < text.size() && escapable.contains(text[at + 1])) {
      ++at;
    }
    pieces.back() += text[at];
  }
  return pieces;
}

/// The known texts between the parts that only running the command would reveal.
Pieces pieces_of_command(std::string_view text) {
  Pieces pieces(1);
  for (const char byte : text) {
    if (byte == shell::any_text || byte == shell::any_listed_name) {
      pieces.emplace_back();
    } else {
      pieces.back() += byte;
    }
  }
  return pieces;
}

std::string with_single_spaces(std::string_view text) {
  // A rule that was pasted from a web page may have no-break spaces.
  static const RE2 spaces(R"([\t\p{Zs}]+)");
  std::string single(text);
  RE2::GlobalReplace(&single, spaces, " ");
  return single;
}

bool fits(const Pieces& pieces, std::string_view text) {
  if (pieces.size() == 1) {
    return text == pieces.front();
  }
  if (!text.starts_with(pieces.front())) {
    return false;
  }
  text.remove_prefix(pieces.front().size());
  for (const std::string& piece : std::span(pieces).subspan(1, pieces.size() - 2)) {
    const void* found = memmem(text.data(), text.size(), piece.data(), piece.size());
    if (found == nullptr) {
      return false;
    }
    text = {static_cast<const char*>(found) + piece.size(), text.end()};
  }
  return text.ends_with(pieces.back());
}

/// Whether some text fits both. If both have a wildcard, those can take up all but the two ends.
bool overlap(const Pieces& first, const Pieces& second) {
  if (first.size() == 1) {
    return fits(second, first.front());
  }
  if (second.size() == 1) {
    return fits(first, second.front());
  }
  return (first.front().starts_with(second.front()) || second.front().starts_with(first.front())) &&
         (first.back().ends_with(second.back()) || second.back().ends_with(first.back()));
}

/// `/usr/lib/git-core/git-push` becomes `git push`.
shell::Words with_plain_program(shell::Words words) {
  words.front() = words.front().with_text(ascii_lower(words.front().file_name().text));
  if (const shell::Word program = words.front(); program.text.starts_with("git-")) {
    words.front().text = "git";
    words.insert(words.begin() + 1, program.from(program.text.find('-') + 1));
  }
  return words;
}

bool is_option(const shell::Word& word) {
  return word.text.starts_with('-');
}

/// Any option may, unless it has its value already or is known to be a switch.
bool may_take_value(const shell::Word& word) {
  return is_option(word) && !word.text.contains('=') &&
         !shell::listed("--no-* --paginate --bare --*-pathspecs", word.text);
}

bool agree_at_start(std::string_view first, std::string_view second) {
  const std::size_t size = std::min(first.size(), second.size());
  return equals_ignoring_case(first.substr(0, size), second.substr(0, size));
}

/// The quick test that spares a long script most of the matching. `start` is a pattern's first word.
bool is_plainly_another_program(const Invocation& invocation, std::string_view start) {
  const shell::Word& program = invocation.words.front();
  const auto file_name_of = [](std::string_view path) { return path.substr(path.rfind('/') + 1); };
  return program.is_known() && !program.is_pattern && !agree_at_start(program.text, start) &&
         !agree_at_start(file_name_of(program.text), file_name_of(start)) &&
         (invocation.written.empty() || !agree_at_start(invocation.written, start));
}

}  // namespace

CommandPattern::CommandPattern(std::string_view text) {
  if (const Pieces pieces = pieces_of_pattern(text); pieces.size() == 1) {
    exact_text_ = pieces.front();
  }
  std::string pattern = with_single_spaces(text);
  if (pattern.ends_with(":*")) {
    // This is the older spelling of " *", and also how `npm run test:*` names a family of scripts.
    readings_.push_back(pieces_of_pattern(pattern));
    pattern = std::string(trim(pattern.substr(0, pattern.size() - 2))) + " *";
  }
  readings_.push_back(pieces_of_pattern(pattern));
  for (const std::string_view word : split(trim(readings_.back().front()), ' ')) {
    leading_words_.emplace_back(word);
  }
  if (pattern.ends_with(" *")) {
    readings_.push_back(pieces_of_pattern(pattern.substr(0, pattern.size() - 2)));
  }
}

bool CommandPattern::matches(std::string_view text) const {
  return !text.empty() &&
         std::ranges::any_of(readings_, [&](const Pieces& pieces) { return fits(pieces, text); });
}

bool CommandPattern::covers(const Invocation& invocation) const {
  const bool is_literal = invocation.written.find_first_of("$`") == std::string::npos;
  return matches(shell::joined(invocation.words).text) || (is_literal && matches(invocation.written));
}

CommandPattern::Match CommandPattern::find_in(const CommandVerdict& command) const {
  // A pattern may span commands, as `curl * | sh` does.
  if (is_exactly(command.line) || matches(command.line)) {
    return Match::yes;
  }
  Match best = command.hidden_commands ? Match::possibly : Match::no;
  for (auto invocation = command.invocations.begin();
       best != Match::yes && invocation != command.invocations.end(); ++invocation) {
    best = std::max(best, match_invocation(*invocation));
  }
  return best;
}

CommandPattern::Match CommandPattern::match_invocation(const Invocation& invocation) const {
  if (is_plainly_another_program(invocation, leading_words_.front())) {
    return Match::no;
  }
  if (matches(invocation.written) || matches(shell::joined(invocation.words).text)) {
    return Match::yes;
  }
  const fs::path wanted = leading_words_.front();
  if (wanted.empty()) {
    // A pattern that begins with a wildcard could match any unknown text, so it takes only what is known.
    return Match::no;
  }
  shell::Words words = invocation.words;
  if (!wanted.has_parent_path()) {
    words = with_plain_program(std::move(words));
  }
  if (equals_ignoring_case(words.front().file_name().text, wanted.filename().native())) {
    words.front().text = wanted;
  }
  return std::max(match_words(words), match_after_options(words));
}

/// Finds `push` in `git -C folder push`.
CommandPattern::Match CommandPattern::match_after_options(const shell::Words& words) const {
  Match best = Match::no;
  if (leading_words_.size() < 2 || leading_words_[1].starts_with('-') ||
      words.front().text != leading_words_.front()) {
    return best;
  }
  int tried = 0;
  for (std::size_t at = 2; at < words.size() && (is_option(words[at - 1]) || may_take_value(words[at - 2]));
       ++at) {
    const bool is_unknown = words[at].is_opaque() && !may_take_value(words[at - 1]);
    if (!words[at].text.starts_with(leading_words_[1]) && !is_unknown) {
      continue;
    }
    if (++tried > max_subcommands) {
      return std::max(best, Match::possibly);
    }
    shell::Words rest{words.front()};
    rest.insert(rest.end(), words.begin() + static_cast<std::ptrdiff_t>(at), words.end());
    best = std::max(best, match_words(std::move(rest)));
  }
  return best;
}

CommandPattern::Match CommandPattern::match_words(shell::Words words) const {
  if (matches(shell::joined(words).text)) {
    return Match::yes;
  }
  // The shell turns `pus?` into `push` if a file has that name.
  for (std::size_t at = 0; at < std::min(words.size(), leading_words_.size()); ++at) {
    const std::string& wanted = leading_words_[at];
    if (words[at].is_pattern && !wanted.starts_with('-') &&
        fnmatch(words[at].text.c_str(), wanted.c_str(), 0) == 0) {
      words[at].text = wanted;
    }
  }
  const Pieces command = pieces_of_command(shell::joined(words).text);
  // An unknown word may also turn out to be no word at all.
  std::erase_if(words, std::mem_fn(&shell::Word::is_opaque));
  const auto may_fit = [&](const Pieces& pieces) { return overlap(pieces, command); };
  return std::ranges::any_of(readings_, may_fit) || matches(shell::joined(words).text) ? Match::possibly
                                                                                       : Match::no;
}

std::string CommandPattern::escaped(std::string_view line) {
  std::string pattern;
  for (const char byte : line) {
    if (byte == '*' || byte == '\\') {
      pattern += '\\';
    }
    pattern += byte;
  }
  return pattern;
}

}  // namespace engine::permissions
