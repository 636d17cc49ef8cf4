#pragma once

#include <string>

namespace engine::cli::terminal {

/// Only the answer goes to standard output.
enum class Channel { answer, note, alert };

/// Where standard output leads. A pipe may well end at a terminal.
enum class Destination { terminal, pipe, file };

/// How a terminal shows a text. The first three after `plain` are the lines of a diff, and `redrawn` replaces
/// the current line.
enum class Style { plain, added, removed, hunk, redrawn };

/// Text that is safe to print.
struct Output {
  Channel channel = Channel::note;
  std::string text;
  Style style = Style::plain;
};

}  // namespace engine::cli::terminal
