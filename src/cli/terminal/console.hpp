#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "base/async.hpp"
#include "cli/terminal/output.hpp"

namespace engine::cli::terminal {

/// The standard streams and Ctrl-C, on the event loop.
class Console {
 public:
  explicit Console(const Executor& executor);
  ~Console();

  [[nodiscard]] bool input_is_terminal() const { return input_is_terminal_; }
  [[nodiscard]] Destination destination() const { return destination_; }

  void print(const Output& output);
  /// Whether some of the answer could not be written, as on a full disk.
  [[nodiscard]] bool lost_output() const { return lost_output_; }

  /// The next line without its end. Nothing at the end of input, or once `stop` is requested.
  Async<std::optional<std::string>> read_line(std::stop_token stop);
  /// Drops what was typed on a terminal so far, so that it cannot answer a prompt that the user has not seen.
  void drop_typed_ahead();

  /// A terminal does not show what is typed until the result is destroyed.
  static std::shared_ptr<void> hide_typing();

  /// Waits for Ctrl-C. False if `stop` came first.
  Async<bool> interrupted(std::stop_token stop);

 private:
  Async<> wait_for_input(std::stop_token stop);

  struct Sources;
  std::unique_ptr<Sources> sources_;
  bool input_is_terminal_;
  Destination destination_;
  bool can_redraw_;
  bool has_colours_;
  std::string unread_;
  bool input_ended_ = false;
  bool lost_output_ = false;
};

}  // namespace engine::cli::terminal
