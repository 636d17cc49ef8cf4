#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "cli/terminal/output.hpp"
#include "cli/terminal/safe_text.hpp"

namespace engine::cli::terminal {

enum class Ending { completed, failed, cancelled };

/// Turns the events of one turn into what to print. It does no I/O.
class TurnView {
 public:
  /// Unless `live`, a reply is printed only once it is whole, so that one that is withdrawn never shows.
  explicit TurnView(bool live, Destination destination = Destination::terminal)
      : live_(live), answer_(destination) {}

  void show(const json::object& event);
  /// A line from the client itself. `text` is escaped.
  void say(Channel channel, std::string_view text);
  /// In full, for a request. It prints nothing if the request has no diff.
  void show_diff_of(const json::object& request);
  /// Leaves the line open for the user's answer.
  void prompt(std::string text);
  /// Ends that line with an answer that did not come from a terminal.
  void echo(std::string_view answer);
  /// The terminal's echo of the user's Enter has ended the line.
  void line_was_ended() { open_line_.reset(); }
  /// Ends the turn from the client's side.
  void give_up(Ending ending, std::string_view why);

  /// What to print since the last call.
  std::vector<Output> take();

  /// The request that waits for an answer.
  [[nodiscard]] const std::optional<json::object>& request() const { return request_; }
  [[nodiscard]] std::optional<Ending> ending() const { return ending_; }

 private:
  void show_lifecycle(const json::object& event);
  /// Of a hook or an outcome.
  void show_verdict(const json::object& event);
  void show_tool_event(std::string_view type, const json::object& event);
  void show_output(const json::object& event);
  void show_diff(Channel channel, std::string_view diff, std::size_t max_lines);
  void add_to_answer(std::string text);
  void end_block();
  void end_reply();
  void discard_reply();
  void write(Channel channel, std::string text, Style style = Style::plain);
  void end_line();

  bool live_;
  std::vector<Output> output_;
  /// The channel whose last line has no end yet.
  std::optional<Channel> open_line_;
  /// The call and the stream that the open line comes from, if it is a command's output.
  std::string open_output_;
  SafeStream answer_;
  SafeStream thinking_;
  std::string unprinted_reply_;
  bool reply_has_text_ = false;
  std::optional<json::object> request_;
  std::optional<Ending> ending_;
};

}  // namespace engine::cli::terminal
