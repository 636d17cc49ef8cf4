#include "permissions/shell/shell/lexer.hpp"

#include "permissions/shell/name_list.hpp"
#include "permissions/shell/review.hpp"
#include "permissions/shell/shell/escapes.hpp"

namespace engine::permissions::shell {
namespace {

using Kind = Piece::Kind;

constexpr int max_operators = 64;
constexpr std::string_view word_breaks = " \t\r\n;&|()<>";
constexpr NameList keywords_before_a_command = "if then elif else while until do { ! time";
/// The grammar reads these as the start of a test or of a regular expression, which can swallow what follows.
constexpr NameList misread_words = "[ ] == =~ {} - --";

bool starts_pipe(std::string_view text) {
  return text.starts_with("<(") || text.starts_with(">(");
}

}  // namespace

std::string Lexer::commands(bool until_parenthesis) {
  Frame frame;
  while (!rest_.empty()) {
    if (until_parenthesis && frame.open_parentheses == 0 && frame.open_cases == 0 && skip(")")) {
      until_parenthesis = false;
      break;
    }
    token(frame);
  }
  if (until_parenthesis) {
    fail("a parenthesis is not closed");
  }
  if (!frame.heredocs.empty() && !rest_.empty()) {
    fail("a heredoc starts inside a substitution and ends outside it");
  }
  end_command(frame);
  heredoc_bodies(frame);
  return std::move(frame.output);
}

void Lexer::token(Frame& frame) {
  const char* start = rest_.begin();
  if (skip("\\\n") || skip("\\\r\n") || skip("\r")) {
    return;
  }
  if (rest_.starts_with('#')) {
    take(rest_.find('\n'));
  } else if (skip("<<<")) {
    take(rest_.find_first_not_of(" \t"));
    redirect(frame, "<" + lifted(Kind::here, "", start + 1));
    frame.output += word_text();
  } else if (skip("<<")) {
    heredoc_start(frame);
  } else if ((frame.at_command || frame.previous_word == "for") && skip_arithmetic_start()) {
    const std::string expression = lifted(Kind::expression, arithmetic(), start);

    frame.output += frame.at_command ? ": " + expression : " _ in " + expression;
    frame.words_since_for = frame.at_command ? 0 : 2;
    frame.previous_word = "((";
  } else if (word_breaks.contains(rest_.front()) && !starts_pipe(rest_)) {
    punctuation(frame);
  } else {
    word(frame);
  }
}

void Lexer::punctuation(Frame& frame) {
  if (rest_.starts_with(' ') || rest_.starts_with('\t')) {
    frame.output += take(1);
    return;
  }
  if (skip("<>") || skip(">|")) {
    redirect(frame, ">>");
  } else if (rest_.starts_with("&>") || rest_.starts_with(">&") || rest_.starts_with("<&")) {
    redirect(frame, take(2));
  } else if (rest_.starts_with('<') || rest_.starts_with('>')) {
    redirect(frame, take(1));
  } else {
    separator(frame, take(1).front());
  }
}

void Lexer::redirect(Frame& frame, std::string_view text) {
  frame.output += text;
  frame.redirects = true;
  frame.at_command = false;
  frame.previous_word = "<";
  count_operator(frame);
}

void Lexer::separator(Frame& frame, char mark) {
  const bool follows_command = !frame.previous_word.empty() || frame.output.ends_with(')');
  if (mark == '(') {
    frame.in_array = frame.output.ends_with('=');
    ++frame.open_parentheses;
  } else if (mark == ')') {
    frame.in_array = false;
    frame.open_parentheses = std::max(0, frame.open_parentheses - 1);
  }
  end_command(frame);
  // After a pipeline of three commands, the grammar can take the next line for more arguments.
  if (mark == '\n' && frame.is_inside_command()) {
    frame.output += ';';
  }
  frame.output += mark;
  if (mark == '\n') {
    heredoc_bodies(frame);
  }
  const bool is_or = mark == '|' && (rest_.starts_with('|') || frame.output.ends_with("||"));
  if ((mark == '|' && !is_or) || mark == '(') {
    count_operator(frame);
  } else if (mark != ')' && follows_command) {
    frame.operators = 0;
  }
  frame.at_command = true;
  frame.previous_word.clear();
  frame.words_since_for = 0;
}

// The grammar wants a program after an assignment with a redirect.
void Lexer::end_command(Frame& frame) {
  if (frame.assigns && frame.redirects) {
    frame.output += " " + pieces_.add({.kind = Kind::silent});
  }
  frame.assigns = false;
  frame.redirects = false;
}

bool Lexer::Frame::is_inside_command() const {
  const bool opens_case = open_cases > 0 && previous_word == "in";
  return (!at_command || previous_word == "[[" || previous_word == "((") && !in_array && !opens_case;
}

// The grammar takes quadratic time over a long run of operators.
void Lexer::count_operator(Frame& frame) {
  if (++frame.operators > max_operators || frame.open_parentheses > max_operators) {
    fail(nested_too_deeply);
  }
}

void Lexer::word(Frame& frame) {
  const char* start = rest_.begin();
  const std::string text = word_text(!frame.at_command);
  // The grammar wants a separator in `for name do`.
  if (text == "do" && frame.words_since_for == 2) {
    frame.output += ";";
    frame.at_command = true;
  }
  const bool at_command = frame.at_command;
  // The grammar takes the keyword `time` for a program, and so misreads a compound command after it.
  const bool is_timing = at_command && (text == "time" || (text == "-p" && frame.previous_word == "time")) &&
                         (!trim(rest_.substr(0, 2)).starts_with('-') || rest_.starts_with(" -p "));
  if (at_command && text == "[[") {
    frame.output += ": " + lifted(Kind::expression, test_expression(), start);
  } else if (listed(misread_words, text) || (!at_command && text == "}")) {
    frame.output += lifted(Kind::literal, text, start);
  } else if (!is_timing) {
    frame.output += text;
  }
  frame.note_word(text, is_timing);
}

void Lexer::Frame::note_word(const std::string& text, bool is_timing) {
  assigns |= at_command && text.contains('=');
  if (at_command && text == "for") {
    words_since_for = 1;
  } else if (words_since_for > 0) {
    ++words_since_for;
  }
  if (at_command && text == "case") {
    ++open_cases;
  } else if (at_command && text == "esac" && open_cases > 0) {
    --open_cases;
  }
  const bool may_precede_closer = listed("} fi done esac [[", text);
  const bool names_function = previous_word == "function";
  at_command = is_timing || names_function ||
               (at_command && (may_precede_closer || listed(keywords_before_a_command, text)));
  previous_word = text;
}

std::string Lexer::word_text(bool groups_are_patterns) {
  std::string text;
  while (!rest_.empty() && (!word_breaks.contains(rest_.front()) || starts_pipe(rest_))) {
    const char* start = rest_.begin();
    if (skip("#")) {
      // Inside a word, the grammar would take it for a comment.
      text += lifted(Kind::literal, "#", start);
    } else if (groups_are_patterns && (skip("!(") || skip("@(") || skip("+(") || skip("*(") || skip("?("))) {
      text += "*" + lifted(Kind::silent, parts_until(")", false), start + 1);
    } else {
      text += part(false);
    }
  }
  return text;
}

void Lexer::heredoc_start(Frame& frame) {
  const char* start = rest_.begin() - 1;
  Heredoc heredoc{.strips_tabs = skip("-")};
  take(rest_.find_first_not_of(" \t"));
  const char* word_start = rest_.begin();
  word_text();
  heredoc.delimiter.assign(word_start, rest_.begin());
  if (heredoc.delimiter.empty() || heredoc.delimiter.contains('$') || heredoc.delimiter.contains('\n')) {
    fail("a heredoc has no plain delimiter");
  }
  const auto is_quote = [](char byte) { return byte == '\'' || byte == '"' || byte == '\\'; };
  heredoc.expands = std::erase_if(heredoc.delimiter, is_quote) == 0;
  redirect(frame, "<" + lifted(Kind::here, "", start));
  heredoc.offset = frame.output.size();
  frame.heredocs.push_back(std::move(heredoc));
}

void Lexer::heredoc_bodies(Frame& frame) {
  if (frame.heredocs.empty()) {
    return;
  }
  const std::size_t first = frame.heredocs.front().offset;
  const std::string line = frame.output.substr(first);
  frame.output.resize(first);
  std::size_t copied = 0;
  for (const Heredoc& heredoc : std::exchange(frame.heredocs, {})) {
    frame.output.append(line, copied, heredoc.offset - first - copied);
    frame.output += heredoc_body(heredoc);
    copied = heredoc.offset - first;
  }
  frame.output.append(line, copied);
}

std::string Lexer::heredoc_body(const Heredoc& heredoc) {
  std::string body;
  while (!rest_.empty()) {
    std::string_view line = take(heredoc.expands ? find_unescaped(rest_, '\n', 0) : rest_.find('\n'));
    skip("\n");
    if (heredoc.strips_tabs) {
      line.remove_prefix(std::min(line.find_first_not_of('\t'), line.size()));
    }
    std::string whole(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0)));
    if (line.contains('\n')) {
      std::erase_if(whole, [](char byte) { return byte == '\\' || byte == '\n'; });
    }
    if (whole == heredoc.delimiter) {
      break;
    }
    body.append(line).append("\n");
  }
  if (!heredoc.expands) {
    return pieces_.add({.kind = Kind::literal, .text = std::move(body)});
  }
  Lexer inner(pieces_, pieces_.keep(std::move(body)), problem_, depth_ + 1);
  return pieces_.add({.kind = Kind::quoted, .text = inner.parts_until("", true)});
}

std::string_view Lexer::take(std::size_t bytes) {
  const std::string_view taken = rest_.substr(0, bytes);
  rest_.remove_prefix(taken.size());
  return taken;
}

bool Lexer::skip(std::string_view prefix) {
  return rest_.starts_with(prefix) && !take(prefix.size()).empty();
}

std::string Lexer::lifted(Kind kind, std::string text, const char* start) {
  return pieces_.add({.kind = kind, .text = std::move(text), .source = {start, rest_.begin()}});
}

void Lexer::fail(std::string_view problem) {
  if (problem_.empty()) {
    problem_ = problem;
  }
  take(rest_.size());
}

}  // namespace engine::permissions::shell
