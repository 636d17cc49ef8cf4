#pragma once

// What a turn tells its clients. The members have their published names. journal/described_events.hpp lists
// them for storage and for the encoders in server/.

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/error.hpp"
#include "types/question.hpp"
#include "types/usage.hpp"
#include "types/user_text.hpp"
#include "types/verdict.hpp"

namespace engine {

BOOST_DEFINE_ENUM_CLASS(BlockType, text, thinking, tool_use)

namespace event {

struct TurnStarted {
  std::string message_id;
};
struct TurnResumed {};
struct TurnCompleted {
  std::string message_id;
  std::string stop_reason;
  /// Absolute paths.
  std::vector<UserText<Mask::payload>> files_changed;
  IfPresent<std::size_t> files_omitted;
  /// Why the provider refused or a hook ended the turn, if it said: `category` and `explanation`.
  IfPresent<UserText<Mask::view, json::object>> stop_details;
  IfPresent<UserText<Mask::payload, json::value>> output;
};
struct TurnCancelled {};
struct TurnErrored {
  ErrorCode error = ErrorCode::internal;
};
struct Failure {
  ErrorCode error = ErrorCode::internal;
  UserText<Mask::view> message;
  IfPresent<UserText<Mask::view, json::object>> details;
};
struct Heartbeat {};

struct BlockStarted {
  int block_index = 0;
  BlockType block_type = BlockType::text;
};
struct BlockStopped {
  int block_index = 0;
  BlockType block_type = BlockType::text;
};
struct Delta {
  std::string message_id;
  UserText<Mask::streamed> text;
};
struct TextDelta : Delta {};
struct ThinkingDelta : Delta {};
struct ContentDiscarded {
  std::string message_id;
};

struct ModelUsed : Usage {
  std::string model;
};
struct ModelRetry {
  int attempt = 0;
  std::int64_t delay_ms = 0;
  std::string model;
  UserText<Mask::view> reason;
};
/// A part of the request that the model is not sent.
struct LeftOut {
  /// "tool", "media", "reasoning" or "effort".
  std::string kind;
  /// The tool's name, or the media's id.
  std::string name;
  UserText<Mask::view> reason;
};
struct CacheHitRatioAlert {
  double ratio = 0;
  double threshold = 0;
};
struct Compacted {
  std::int64_t before_tokens = 0;
  std::int64_t after_tokens = 0;
  std::string strategy;
};

/// A part of a call's input, as the model writes it. The parts of one call add up to a JSON object.
struct ToolInputDelta {
  /// The reply, which `ContentDiscarded` may withdraw.
  std::string message_id;
  std::string tool_call_id;
  std::string tool;
  UserText<Mask::streamed> partial_json;
};
struct ToolCalled {
  std::string tool;
  std::string tool_call_id;
  UserText<Mask::prose, json::object> input;
};
struct ToolProgress {
  std::string tool_call_id;
  double progress = 0;
  std::optional<double> total;
  UserText<Mask::view> message;
};
BOOST_DEFINE_ENUM_CLASS(OutputStream, stdout, stderr)
/// What a running command has printed. After a carriage return, the text replaces the current line.
struct ToolOutputChunk {
  std::string tool_call_id;
  OutputStream stream = OutputStream::stdout;
  UserText<Mask::streamed> chunk;
  /// Set on the last chunk of a stream that prints more than is shown.
  IfPresent<bool> truncated;
};
struct ToolFinished {
  std::string tool_call_id;
  UserText<Mask::view> output;
  IfPresent<UserText<Mask::view>> error;
  IfPresent<UserText<Mask::view>> diff;
};

/// The root turn commits the requests of its sub-agents, so these events name the sub-agent's call.
struct OfRequest {
  std::string request_id;
  /// The journal copies this to the event's envelope.
  std::string parent_call_id;
};
struct RequestRaised : OfRequest {
  QuestionKind kind = QuestionKind::permission;
  UserText<Mask::approval> question;
  UserText<Mask::prose> reason;
  std::vector<UserText<Mask::prose>> options;
  std::string tool;
  std::string tool_call_id;
  UserText<Mask::approval, json::object> input;
  /// These two are in ISO 8601.
  std::string created_at;
  std::string expires_at;
  IfPresent<UserText<Mask::approval>> suggested_rule;
  bool editable = false;
  IfPresent<UserText<Mask::view>> diff;
};
struct RequestResolved : OfRequest {
  UserText<Mask::view> answer;
  Answer::Source source = Answer::Source::person;
  IfPresent<UserText<Mask::approval, json::object>> input;
};

struct HookRan {
  HookEvent hook_event = HookEvent::PreToolUse;
  HookDecision decision = HookDecision::none;
  UserText<Mask::view> reason;
  IfPresent<std::string> tool_call_id;
  /// The input that the hook put in place of the call's.
  IfPresent<UserText<Mask::approval, json::object>> input;
  IfPresent<UserText<Mask::view>> system_message;
};
BOOST_DEFINE_ENUM_CLASS(OutcomeResult, satisfied, needs_revision, max_iterations_reached)
struct OutcomeChecked {
  std::int64_t iteration = 0;
  OutcomeResult result = OutcomeResult::satisfied;
  UserText<Mask::view> explanation;
};

struct Steered {
  std::string message_id;
  UserText<Mask::view> message;
};
BOOST_DEFINE_ENUM_CLASS(SubAgentPhase, started, resumed, completed, cancelled, errored)
struct SubAgentChanged {
  std::string agent;
  SubAgentPhase phase = SubAgentPhase::started;
};
struct PlanUpdated {
  struct Goal {
    std::size_t id = 0;
    UserText<Mask::prose> title;
    std::string status;
  };
  std::vector<Goal> goals;
};

struct WorkingMemoryUpdated {
  UserText<Mask::prose> key;
  UserText<Mask::prose, json::value> value;
};
struct MemoryRetrieved {
  /// A list of objects.
  UserText<Mask::memory, json::value> items;
  std::optional<UserText<Mask::memory>> degraded;
};

Failure failure_of(const Error& error);
RequestRaised raised(const PendingRequest& request);

}  // namespace event

using Event =
    std::variant<event::TurnStarted, event::TurnResumed, event::TurnCompleted, event::TurnCancelled,
                 event::TurnErrored, event::Failure, event::Heartbeat, event::BlockStarted,
                 event::BlockStopped, event::TextDelta, event::ThinkingDelta, event::ContentDiscarded,
                 event::ModelUsed, event::ModelRetry, event::LeftOut, event::CacheHitRatioAlert,
                 event::Compacted, event::ToolCalled, event::ToolProgress, event::ToolFinished,
                 event::RequestRaised, event::RequestResolved, event::Steered, event::SubAgentChanged,
                 event::PlanUpdated, event::WorkingMemoryUpdated, event::MemoryRetrieved, event::HookRan,
                 event::OutcomeChecked, event::ToolInputDelta, event::ToolOutputChunk>;

/// Null unless the event is a delta of either kind.
const event::Delta* delta_in(const Event& any);
event::Delta* delta_in(Event& any);

/// An event as the journal keeps it. Its text is masked.
struct Envelope {
  /// 0 for an event that is not stored.
  std::int64_t id = 0;
  std::string turn_id;
  Time at;
  /// For a sub-agent's event, the call that started the sub-agent.
  std::string parent_call_id;
  Event event;
};

/// A turn's stream, as a tool or an extension sees it.
class TurnEvents {
 public:
  virtual ~TurnEvents() = default;

  /// Masks the event, commits it, and then shows it to clients.
  virtual void emit(Event event) = 0;
};

}  // namespace engine
