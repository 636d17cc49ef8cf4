#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "llm/failure.hpp"
#include "llm/wire/reply_builder.hpp"
#include "net/sse_parser.hpp"

namespace engine::llm {

/// Turns the body of a 200 response into a reply, however its bytes are split. Each wire format derives from
/// it and reads the events.
class StreamDecoder {
 public:
  static constexpr std::size_t max_reply_bytes = std::size_t{8} << 20;
  static constexpr std::size_t max_blocks = 4096;
  static constexpr std::size_t max_stream_bytes = std::size_t{128} << 20;

  virtual ~StreamDecoder() = default;

  void feed(std::string_view bytes);
  /// Whether the last event or an error has come, so that no more bytes matter.
  [[nodiscard]] bool has_ended() const { return ended_ || failure_; }
  [[nodiscard]] bool has_failed() const { return failure_.has_value(); }
  std::vector<ReplyPiece> take_pieces() { return builder_.take_pieces(); }

  /// Call it when a body is over. If the provider wants the request repeated to go on with this reply, gives
  /// the token for that and gets ready for the next body.
  std::optional<std::string> take_continuation();
  /// Call it once, after the last body. The reply has no usage, origin or model yet.
  Attempted<Reply> finish();

  /// What the provider has counted so far, with a cost only if it named one.
  [[nodiscard]] const Usage& usage() const { return usage_; }
  /// What has been fed of an event, or of a body without events, that is not whole yet.
  [[nodiscard]] std::size_t unread_bytes() const { return events_.unread_bytes() + plain_body_.size(); }
  [[nodiscard]] std::size_t reply_bytes() const { return builder_.bytes(); }

 protected:
  /// `event` lives in scratch memory: keep parts of it by assignment, never by copy construction.
  virtual void on_event(const json::object& event) = 0;
  /// An event's text without members that nothing reads, so that they need not be parsed.
  virtual std::string_view abridged(std::string_view data) { return data; }
  /// For `data: [DONE]`.
  virtual void on_done_marker() {}
  /// Called before `finish` builds the reply.
  virtual void on_finish() {}

  ReplyBuilder& builder() { return builder_; }
  Usage& counted() { return usage_; }
  /// The reply is whole if the body ends now.
  void stop_for(StopReason reason) { stop_reason_ = reason; }
  /// The same for a refusal, with whatever the provider says of its cause.
  void refuse(std::string_view category, std::string_view explanation);
  /// No more events will come. Without an earlier `stop_for`, the reply ended normally.
  void end();
  void fail_with(Failure failure);
  void continue_with(std::string_view token) { continuation_ = token; }

 private:
  enum class Framing { unknown, events, plain_json };

  void read_events(std::string_view bytes);
  void read_data(std::string_view data, bool is_error);
  void read_plain_json();
  void dispatch(const json::value& event, bool is_error);
  std::string rejoin_surrogates(std::string_view data);

  Framing framing_ = Framing::unknown;
  net::SseParser events_;
  std::string plain_body_;
  json::parser parser_{{}, json::parse_options{.max_depth = max_json_depth}};
  std::string held_surrogate_;
  std::size_t stream_bytes_ = 0;

  ReplyBuilder builder_;
  Usage usage_{.cost_usd = std::nullopt};
  std::optional<StopReason> stop_reason_;
  json::object stop_details_;
  std::optional<Failure> failure_;
  std::optional<std::string> continuation_;
  bool has_events_ = false;
  bool ended_ = false;
};

/// Reads a provider's token count, or 0 if it is missing or out of range.
std::int64_t count_at(const json::object& object, std::string_view key);

}  // namespace engine::llm
