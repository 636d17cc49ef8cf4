#pragma once

// Prepares untrusted text for a terminal. Everything here escapes control and invisible characters.

#include <string>
#include <string_view>

#include "cli/terminal/output.hpp"

namespace engine::cli::terminal {

/// All of the text, with `indent` before each line after the first.
std::string in_full(std::string_view text, std::string_view indent);
/// The first line, cut short if it is long, and how many more there are.
std::string in_brief(std::string_view text);

/// For text that arrives in pieces. It holds back the last character when the next piece may join onto it.
class SafeStream {
 public:
  /// A file gets the text as it is, and a pipe gets only its control characters escaped.
  explicit SafeStream(Destination destination = Destination::terminal) : destination_(destination) {}

  std::string push(std::string_view piece);
  std::string finish();

 private:
  Destination destination_;
  std::string held_;
};

}  // namespace engine::cli::terminal
