// The half of the lexer that reads inside a word: quotations, escapes and expansions.

#include <fmt/format.h>

#include "permissions/shell/review.hpp"
#include "permissions/shell/shell/escapes.hpp"
#include "permissions/shell/shell/lexer.hpp"
#include "permissions/shell/shell/variables.hpp"

namespace engine::permissions::shell {
namespace {

using Kind = Piece::Kind;

}  // namespace

std::string Lexer::part(bool in_quotes) {
  const char* start = rest_.begin();
  if (++depth_ > max_nesting) {
    fail(nested_too_deeply);
  }
  std::string text;
  if (skip("\\")) {
    text = escape(in_quotes);
  } else if (skip("$")) {
    text = dollar(in_quotes);
  } else if (skip("`")) {
    text = backticks(in_quotes);
  } else if (!in_quotes && skip("'")) {
    std::string value(take(rest_.find('\'')));
    if (!skip("'")) {
      fail("a quotation is not closed");
    }
    text = lifted(Kind::literal, std::move(value), start);
  } else if (!in_quotes && skip("\"")) {
    text = lifted(Kind::quoted, parts_until("\"", true), start);
  } else if (!in_quotes && (skip("<(") || skip(">("))) {
    text = lifted(*start == '<' ? Kind::input_pipe : Kind::output_pipe, commands(true), start);
  } else {
    text = take(1);
  }
  --depth_;
  return text;
}

std::string Lexer::escape(bool in_quotes) {
  const char* start = rest_.begin() - 1;
  if (skip("\n") || skip("\r\n")) {
    return "";
  }
  if (rest_.empty() || (in_quotes && !std::string_view("$`\"\\").contains(rest_.front()))) {
    return lifted(Kind::literal, "\\", start);
  }
  return lifted(Kind::literal, std::string(take(1)), start);
}

std::string Lexer::dollar(bool in_quotes) {
  const char* start = rest_.begin() - 1;
  while (skip("\\\n")) {
  }
  if (skip_arithmetic_start()) {
    return lifted(Kind::expression, arithmetic(), start);
  }
  if (skip("(")) {
    return lifted(Kind::command, commands(true), start);
  }
  if (skip("{")) {
    return lifted(Kind::parameter, parts_until("}", in_quotes), start);
  }
  if (!in_quotes && rest_.starts_with('"')) {
    return "";
  }
  if (!in_quotes && skip("'")) {
    std::string value = decode_escapes(take(find_unescaped(rest_, '\'', 0)));
    if (!skip("'")) {
      fail("a quotation is not closed");
    }
    return lifted(Kind::literal, std::move(value), start);
  }
  const std::string name(take(parameter_name(rest_).size()));
  return name.empty() ? lifted(Kind::literal, "$", start) : lifted(Kind::parameter, name, start);
}

std::string Lexer::backticks(bool in_quotes) {
  const char* start = rest_.begin() - 1;
  const std::string_view inner = take(find_unescaped(rest_, '`', 0));
  if (!skip("`")) {
    fail("a backtick is not closed");
  }
  const std::string_view script = pieces_.keep(unescape(inner, in_quotes ? "$`\\\"" : "$`\\"));
  return lifted(Kind::command, Lexer(pieces_, script, problem_, depth_).script(), start);
}

std::string Lexer::parts_until(std::string_view closer, bool in_quotes) {
  std::string text;
  while (!rest_.empty() && (closer.empty() || !rest_.starts_with(closer))) {
    // Double quotes nest inside `${...}`.
    text += part(in_quotes && !(closer == "}" && rest_.starts_with('"')));
  }
  if (!closer.empty() && !skip(closer)) {
    fail(fmt::format("a closing {} is missing", closer));
  }
  return text;
}

std::string Lexer::test_expression() {
  std::string text;
  bool at_word_start = true;
  while (!rest_.empty() && !(at_word_start && rest_.starts_with("]]"))) {
    at_word_start = std::string_view(" \t\n)").contains(rest_.front());
    text += part(false);
  }
  if (!skip("]]")) {
    fail("a closing ]] is missing");
  }
  return text;
}

bool Lexer::skip_arithmetic_start() {
  constexpr std::size_t lookahead = 1024;
  if (!rest_.starts_with("((")) {
    return false;
  }
  int open = 1;
  std::size_t index = 2;
  for (; open > 0 && index < std::min(rest_.size(), lookahead); ++index) {
    open += static_cast<int>(rest_[index] == '(') - static_cast<int>(rest_[index] == ')');
  }
  return (open > 0 || rest_.substr(index).starts_with(')')) && skip("((");
}

std::string Lexer::arithmetic() {
  std::string text;
  int open = 0;
  while (!rest_.empty() && (open > 0 || !rest_.starts_with(')'))) {
    open += static_cast<int>(rest_.starts_with('(')) - static_cast<int>(rest_.starts_with(')'));
    text += part(true);
  }
  if (!skip("))")) {
    fail("a closing )) is missing");
  }
  return text;
}

}  // namespace engine::permissions::shell
