#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/clock.hpp"

namespace engine::net {

/// The views last until the parser's next `feed` or `next`.
struct SseEvent {
  /// "message" when the stream named none.
  std::string_view name;
  std::string_view data;
};

/// Reads server-sent events by the WHATWG rules, however the bytes are split. An event that the stream ends
/// in the middle of is never given.
///
///     parser.feed(bytes);
///     while (const auto event = parser.next()) { ... }
///     if (parser.overflowed()) { ... }
class SseParser {
 public:
  static constexpr std::size_t default_event_limit = std::size_t{32} << 20;

  explicit SseParser(std::size_t event_limit = default_event_limit) : event_limit_(event_limit) {}

  void feed(std::string_view bytes);
  /// The next whole event, or nothing until more is fed.
  std::optional<SseEvent> next();

  /// How many bytes `next` may have to go through.
  [[nodiscard]] std::size_t unread_bytes() const { return input_.size() - line_start_; }
  /// An event or a line was longer than the limit. The parser gives nothing after that.
  [[nodiscard]] bool overflowed() const { return overflowed_; }
  /// The id in force at the last finished event, to resume from. Empty if there is none.
  [[nodiscard]] const std::string& last_event_id() const { return last_event_id_; }
  /// How long the server asked clients to wait before reconnecting.
  [[nodiscard]] std::optional<Duration> retry() const { return retry_; }

 private:
  std::optional<std::string_view> next_line();
  void read_field(std::string_view line);
  void clear_event();

  std::size_t event_limit_;
  std::string input_;
  std::size_t line_start_ = 0;
  /// The input before this offset has been searched for a line end.
  std::size_t searched_ = 0;
  bool after_carriage_return_ = false;
  bool first_line_ = true;
  bool event_given_ = false;
  bool overflowed_ = false;

  std::string name_;
  std::string data_;
  std::string id_;
  std::string last_event_id_;
  std::optional<Duration> retry_;
};

}  // namespace engine::net
