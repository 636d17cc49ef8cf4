#pragma once

// The parts of the AI SDK's UI messages. A part can be written whole, for a chat's history, or as the chunks
// from which a client builds it.

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/json.hpp"
#include "types/event.hpp"

namespace engine::server::ai_sdk {

struct TextPart {
  /// "text" or "reasoning".
  std::string type;
  std::string id;
  std::string text;
  bool is_done = false;
};

/// A message with which the user steered the turn.
struct SteeringPart {
  std::string id;
  std::string text;
};

struct Approval {
  std::string id;
  std::string question;
  json::object request;
  /// Empty until the person has answered.
  std::optional<bool> is_approved;
  /// Why the person refused. Only the history has it, since a client that answers keeps its own.
  std::string reason;
};

struct CallPart {
  enum class State { being_written, running, needs_approval, needs_output, succeeded, failed, denied };

  std::string id;
  std::string tool;
  State state = State::running;
  /// The input so far, while it is being written.
  std::string partial_input;
  json::object input;
  json::object metadata;
  std::optional<Approval> approval;
  /// The end of what it has printed, while it runs.
  std::string live_output;
  /// The result, or the text of the error.
  json::value output;

  [[nodiscard]] bool is_finished() const { return state >= State::succeeded; }
  [[nodiscard]] bool was_refused() const { return approval && approval->is_approved == false; }
  void add_live_output(std::string_view chunk);
  /// `error` is empty on success.
  void finish(std::string_view error, std::string_view result);
};

using Part = std::variant<TextPart, SteeringPart, CallPart>;

/// Sub-agents choose the ids of their calls independently, so these ids include that of the parent's call.
std::string part_id_of(std::string_view parent_call_id, std::string_view call_id);
/// A connector's question has no call of its own, so it is shown as a call to `ask_user` with its request's
/// id.
bool has_own_part(QuestionKind kind, std::string_view tool);
CallPart part_for_question(const event::RequestRaised& request);
Approval approval_for(const event::RequestRaised& request);

/// One reply of the model, with the calls that it led to.
struct Step {
  std::vector<Part> parts;

  CallPart* find_call(std::string_view id);
  /// Makes a call wait for the answer to `request`, and returns it.
  CallPart& ask(const event::RequestRaised& request);
  /// Takes out the calls that are still running. The SDK's own tests for sending an answer pass only if every
  /// other call of the step has its result. Returns whether there were any.
  bool hide_running_calls();
};

json::object to_json(const Part& part);
std::vector<json::object> chunks_of(const Part& part);

json::object input_chunk_of(const CallPart& call);
/// The request, and the answer if there is one.
std::vector<json::object> approval_chunks_of(const CallPart& call);
/// Empty if the call has neither a result nor live output.
std::optional<json::object> output_chunk_of(const CallPart& call);

}  // namespace engine::server::ai_sdk
