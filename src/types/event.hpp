#pragma once

// What a turn streams to its clients. journal/event_frames gives each its name and JSON.

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/error.hpp"
#include "types/question.hpp"
#include "types/usage.hpp"

namespace engine {

enum class BlockType { text, thinking, tool_use };

namespace event {

struct TurnStarted {
  std::string message_id;
};
struct TurnResumed {};
struct TurnCompleted {
  std::string message_id;
  std::string stop_reason;
  std::optional<json::value> output;
  /// Absolute paths.
  std::vector<std::string> files_changed;
  /// Why the provider refused, if it said: `category` and `explanation`.
  json::object stop_details;
};
struct TurnCancelled {};
struct TurnErrored {
  ErrorCode code;
};
struct Failure {
  Error error;
};

struct BlockStarted {
  int index;
  BlockType type;
};
struct BlockStopped {
  int index;
  BlockType type;
};
struct Delta {
  BlockType type;
  std::string message_id;
  std::string text;
};
struct ContentDiscarded {
  std::string message_id;
};
struct ModelUsed {
  std::string model;
  Usage usage;
};
struct ModelRetry {
  int attempt;
  Duration delay;
  std::string model;
  std::string reason;
};
/// A part of the request that the model is not sent.
struct LeftOut {
  /// "tool", "media", "reasoning" or "effort".
  std::string kind;
  /// The tool's name, or the media's id.
  std::string name;
  std::string reason;
};
struct CacheHitRatioAlert {
  double ratio;
  double threshold;
};
struct Compacted {
  std::int64_t before_tokens;
  std::int64_t after_tokens;
  std::string strategy;
};

struct ToolCalled {
  std::string tool;
  std::string call_id;
  json::object input;
  /// See ToolCall.
  bool is_payload = false;
};
struct ToolProgress {
  std::string call_id;
  double progress;
  std::optional<double> total;
  std::string message;
};
struct ToolFinished {
  std::string call_id;
  std::string output;
  std::string error;
};
struct RequestRaised {
  PendingRequest request;
};
struct RequestResolved {
  std::string request_id;
  std::string answer;
  Answer::Source source;
  std::string parent_tool_call_id;
};

struct Steered {
  std::string message_id;
  std::string message;
};
struct SubAgentChanged {
  std::string name;
  std::string phase;
};
struct PlanUpdated {
  json::object charter;
};

struct WorkingMemoryUpdated {
  std::string key;
  json::value value;
};
struct MemoryRetrieved {
  json::object report;
};

}  // namespace event

using Event = std::variant<event::TurnStarted, event::TurnResumed, event::TurnCompleted, event::TurnCancelled,
                           event::TurnErrored, event::Failure, event::BlockStarted, event::BlockStopped,
                           event::Delta, event::ContentDiscarded, event::ModelUsed, event::ModelRetry,
                           event::CacheHitRatioAlert, event::Compacted, event::ToolCalled,
                           event::ToolProgress, event::ToolFinished, event::RequestRaised,
                           event::RequestResolved, event::WorkingMemoryUpdated, event::MemoryRetrieved,
                           event::Steered, event::SubAgentChanged, event::PlanUpdated, event::LeftOut>;

/// A turn's stream, as a tool or a context source sees it.
class TurnEvents {
 public:
  virtual ~TurnEvents() = default;

  /// Redacts the event, commits it, and then shows it to clients.
  virtual void emit(Event event) = 0;
};

}  // namespace engine
