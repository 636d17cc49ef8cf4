#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "types/effort.hpp"
#include "types/event.hpp"
#include "types/message.hpp"
#include "types/span.hpp"
#include "types/tool_definition.hpp"
#include "types/usage.hpp"

namespace engine::security::scan {
class KnownValues;
}

namespace engine::llm {

/// Tools are shared, since a copy of every schema would be the largest part of a streaming turn's memory.
using SharedTools = std::vector<std::shared_ptr<const ToolDefinition>>;

struct ModelRequest {
  /// "name", "provider:name", or empty for the main model.
  std::string model;
  std::string system;
  std::vector<std::shared_ptr<const Message>> messages;
  SharedTools tools;
  /// Forbids calls, so that the model must answer.
  bool tools_off = false;
  /// Replaces the model's output allowance, reasoning included. It is never raised.
  std::optional<std::int64_t> max_tokens;
  /// The nearest level that the model has is sent. Empty leaves it to the model.
  std::optional<Effort> effort;
  std::optional<double> temperature;
  /// The reply goes on from an earlier one, to which there may be nothing to add.
  bool may_be_empty = false;
  /// Sent natively: set it only where ModelClient::supports_native_output says so.
  std::optional<json::object> output_schema;
  /// History was rewritten up to here, so the signed reasoning of messages with a lower index is not sent.
  std::size_t stale_reasoning_before = 0;
  std::string task_id;
  /// The span that makes the call, if any does.
  SpanContext parent_span;
  /// For the ledger: "turn", "summary", "learning" and so on.
  std::string purpose;
  /// For a sub-agent, the call that started it and its parent's last reply, by which a script finds its part.
  std::string parent_call_id;
  std::shared_ptr<const Message> parent_reply;
  /// See SpanContent.
  std::shared_ptr<const security::scan::KnownValues> result_secrets;
};

enum class StopReason {
  end_turn,
  tool_use,
  /// The reply may hold calls; one that was cut off has a defect.
  max_tokens,
  /// The reply holds no calls.
  refusal,
  /// The provider paused a long turn: add the reply to the history and ask again.
  pause,
};

struct Reply {
  /// Text, thinking and calls. Call ids are unique within the request's history.
  std::vector<Block> content;
  StopReason stop_reason = StopReason::end_turn;
  /// Why the provider refused, if it said: `category` and `explanation`.
  json::object stop_details;
  Usage usage;
  /// The "provider:model" that answered, for Message::origin.
  std::string origin;
  std::string model;
};

/// A part of a text or of thinking, in valid UTF-8.
struct ReplyDelta {
  BlockType type = BlockType::text;
  std::string text;
};

/// A part of a call's arguments, with the id and the tool that the call will have in the reply.
struct CallDelta {
  std::size_t block_index = 0;
  std::string call_id;
  std::string tool;
  std::string text;
};

/// Blocks never interleave, except that a call may get more arguments after its block has stopped.
using ReplyPiece = std::variant<event::BlockStarted, ReplyDelta, event::BlockStopped, CallDelta>;

/// Watches a reply arrive. An exception from any function ends the call and reaches its caller.
class ReplyObserver {
 public:
  virtual ~ReplyObserver() = default;

  /// All that one read from the network delivered; never empty.
  virtual void on_pieces(std::vector<ReplyPiece> pieces) = 0;
  /// Comes before each new attempt, on the same model or the fallback. Discard the earlier pieces.
  virtual void on_retry(event::ModelRetry retry) = 0;
  /// A reply came to its end with no answer in it. It is paid for, and is not returned.
  virtual void on_unused_reply(const std::string& /*model*/, const Usage& /*usage*/) {}
  /// The provider refuses a part of the request, which therefore goes without it.
  virtual void on_left_out(const event::LeftOut& /*part*/) {}
};

}  // namespace engine::llm
