#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "llm/model_call.hpp"

namespace engine::llm {

inline constexpr std::size_t max_delta_bytes = 64 * 1024;

/// Gathers a reply's blocks as they stream, and the pieces that show its progress. Only the newest block is
/// open to observers, but an earlier call may still receive arguments.
class ReplyBuilder {
 public:
  struct Draft {
    BlockType type;
    /// Text, thinking, or a call's arguments.
    std::string text;
    std::string call_id;
    std::string tool;
    json::object opaque;
    /// How much of a call's arguments has gone into pieces.
    std::size_t shown = 0;
  };

  /// Closes the open block and returns the new one's index.
  std::size_t open(BlockType type);
  void close();
  /// Appends text or thinking to the open block, first opening one unless it is of that type.
  void append(BlockType type, std::string_view text);
  void append_arguments(std::size_t index, std::string_view fragment);

  [[nodiscard]] bool is_open(BlockType type) const { return is_open_ && drafts_.back().type == type; }
  [[nodiscard]] std::vector<Draft>& drafts() { return drafts_; }
  /// The total size of what was appended.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  std::vector<ReplyPiece> take_pieces();

  /// The blocks. A normal end is `tool_use` if there are calls and otherwise `end_turn`, whichever was given.
  Reply finish(StopReason reason);

 private:
  std::vector<Draft> drafts_;
  std::vector<ReplyPiece> pieces_;
  bool is_open_ = false;
  std::size_t bytes_ = 0;
};

}  // namespace engine::llm
