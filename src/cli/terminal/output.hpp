#pragma once

#include <string>

namespace engine::cli::terminal {

/// Only the answer goes to standard output.
enum class Channel { answer, note, alert };

/// Where standard output leads. A pipe may well end at a terminal.
enum class Destination { terminal, pipe, file };

/// Text that is safe to print.
struct Output {
  Channel channel = Channel::note;
  std::string text;
};

}  // namespace engine::cli::terminal
