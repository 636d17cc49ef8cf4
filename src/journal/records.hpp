#pragma once

// The steps of an open turn. Folding them (turn_state.hpp) says what the turn does next.

#include <string>
#include <variant>
#include <vector>

#include "types/message.hpp"
#include "types/question.hpp"
#include "types/usage.hpp"
#include "types/verdict.hpp"

namespace engine::journal {

/// How a reply without calls ended.
BOOST_DEFINE_ENUM_CLASS(ReplyEnd, end_turn, max_tokens, refusal, pause)

/// Why the Engine, and not the user, asked the model to go on.
enum class Nudge {
  continuation,
  output_repair,
  /// It was told that it repeats itself.
  repetition,
  /// It went on repeating itself, so its next reply is made with tool use turned off.
  answer,
  /// A Stop hook did not let the turn end.
  stop_hook,
  /// The turn's outcome does not hold yet.
  revision,
};
BOOST_DESCRIBE_ENUM(Nudge, continuation, output_repair, repetition, answer, stop_hook, revision)

namespace record {

struct Resumed {};
struct CancelRequested {};

/// Memory has been searched for this message.
struct Recalled {
  std::string message_id;
};

/// Clients have been sent the start of a reply.
struct ReplyOpened {
  std::string message_id;
};
struct ReplyDiscarded {};
struct Replied {
  std::string message_id;
  std::vector<ToolCall> calls;
  /// Empty if the reply has calls.
  std::string text;
  ReplyEnd end = ReplyEnd::end_turn;
  /// See Reply::stop_details.
  json::object details;
};
/// The model is no longer shown the results of earlier rounds.
struct Compacted {
  bool is_summary = false;
};
struct Spent {
  Usage usage;
};
/// A sub-agent's model replied, which counts as a step of the turn.
struct SubAgentStepped {};
struct Nudged {
  Nudge reason = Nudge::continuation;
};

/// A limit ends the turn, after one more reply, which is made with tool use turned off.
struct LastStep {
  /// The limit's name and the message, for the error that ends the turn.
  std::string limit;
  std::string message;
};

/// What the application said along with the message. The model has it for the whole turn.
struct ContextGiven {
  std::string text;
};

/// What the workspace's instruction files said when the turn began.
struct Instructed {
  std::string text;
};

/// The intent to run a call that may have effects.
struct Dispatched {
  std::string call_id;
};
/// A call has ended, and hooks have yet to see its result.
struct Ran {
  ToolResult result;
  /// What it ran with, after any edit.
  json::object input;
  std::vector<std::string> notes;
};
/// The output of a call that ended before an earlier one of its round.
struct Held {
  ToolResult result;
};
/// The next call of the round has its result in the history.
struct Delivered {
  bool failed = false;
  /// A digest of the call and its result. Empty if the call made progress.
  std::string fingerprint;
  bool has_unknown_effects = false;
};

/// A hook or a check has given its verdict, and is not asked again.
struct Judged {
  /// Says who judged what. It is unique between two replies.
  std::string key;
  Verdict verdict;
};
/// The turn takes no further step.
struct Halted {
  std::string reason;
  /// The request itself is refused, so the turn ends in an error.
  bool is_refusal = false;
};

struct Asked {
  PendingRequest request;
};
struct Answered {
  std::string request_id;
  Answer answer;
};

/// A message from the user that waits for the end of the tool round.
struct SteerQueued {
  std::string message_id;
  std::string text;
  /// The time, formatted as the model sees it.
  std::string sent_at;
};
/// Every queued message is now in the history.
struct SteersDelivered {};

}  // namespace record

using Record =
    std::variant<record::Resumed, record::CancelRequested, record::ReplyOpened, record::ReplyDiscarded,
                 record::Replied, record::Spent, record::Nudged, record::Dispatched, record::Held,
                 record::Delivered, record::Asked, record::Answered, record::SubAgentStepped,
                 record::SteerQueued, record::SteersDelivered, record::Recalled, record::Instructed,
                 record::LastStep, record::ContextGiven, record::Compacted, record::Ran, record::Judged,
                 record::Halted>;

}  // namespace engine::journal
