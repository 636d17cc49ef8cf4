#pragma once

#include "server/ai_sdk/parts.hpp"

namespace engine::server::ai_sdk {

inline constexpr std::string_view last_frame = "data: [DONE]\n\n";

/// Writes the chunks of one assistant message, and keeps its current step as the client should have it. The
/// protocol cannot take a part back, but it can empty the current step, which is then written again.
///
/// A client that answers a request already has the start of the message. The writer is silent until it has
/// reached the client's last step.
class MessageWriter {
 public:
  MessageWriter(std::string_view message_id, std::size_t client_steps);

  /// The current step, which is opened if there is none.
  Step& step();
  [[nodiscard]] bool has_step() const { return steps_ > 0; }
  void begin_next_step();
  /// Replaces the client's current step with this one's.
  void rewrite_step();

  /// Whether the client has the current step, and this response has not touched it yet.
  [[nodiscard]] bool is_at_clients_step() const { return is_silent_ && steps_ == client_steps_; }
  /// Ends the silence because the client is known to have the step as it is.
  void trust_clients_step() { is_silent_ = false; }
  /// Ends the silence, if it has not ended, by writing the step again.
  void catch_up();

  void write(json::object chunk);
  void write(std::vector<json::object> chunks);
  /// Closes the step, and writes the last chunks.
  void end(std::vector<json::object> chunks);

  [[nodiscard]] bool has_ended() const { return has_ended_; }
  std::string take();

 private:
  /// Merges a chunk into the one before it if it can, so that a replay costs the client few renders.
  bool merge(json::object& chunk);
  void write_type(std::string_view type);

  Step step_;
  std::size_t steps_ = 0;
  std::size_t client_steps_;
  std::vector<json::object> chunks_;
  bool is_silent_ = false;
  bool has_ended_ = false;
};

}  // namespace engine::server::ai_sdk
