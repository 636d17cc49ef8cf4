#include "permissions/shell/shell/lifting.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "permissions/shell/shell/lexer.hpp"

namespace engine::permissions::shell {

bool is_reserved_byte(char byte) {
  return static_cast<unsigned char>(byte) <= Pieces::closing;
}

std::expected<std::string, std::string> Pieces::lift(std::string_view script) {
  std::string problem;
  std::string lifted = Lexer(*this, keep(std::string(script)), problem, 0).script();
  if (!problem.empty()) {
    return std::unexpected(problem);
  }
  return lifted;
}

const Piece& Pieces::take(std::string_view& text) const {
  const std::size_t end = text.find(closing);
  const auto index = parse_integer(text.substr(1, end - 1));
  text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
  return pieces_.at(static_cast<std::size_t>(index.value_or(0)));
}

std::string Pieces::spelling(std::string_view text) const {
  constexpr std::size_t enough = 256;
  std::string written;
  while (!text.empty() && written.size() < enough) {
    if (text.front() == opening) {
      written += take(text).source.substr(0, enough);
    } else {
      written += text.front();
      text.remove_prefix(1);
    }
  }
  return written;
}

std::string Pieces::add(Piece piece) {
  pieces_.push_back(std::move(piece));
  return fmt::format("{}{}{}", opening, pieces_.size() - 1, closing);
}

std::string_view Pieces::keep(std::string text) {
  return sources_.emplace_back(std::move(text));
}

}  // namespace engine::permissions::shell
