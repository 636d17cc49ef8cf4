#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "journal/records.hpp"

namespace engine::journal {

struct CallState {
  ToolCall call;
  bool dispatched = false;
  std::optional<record::Ran> ran;
  std::optional<ToolOutput> held;
  bool failed = false;
  /// It and its result are the same as an earlier call's.
  bool is_repeat = false;
  bool has_unknown_effects = false;
};

/// The position of the call with this id, or the number of calls if there is none.
std::size_t index_of_call(std::span<const CallState> calls, std::string_view id);

struct RequestState {
  PendingRequest request;
  std::optional<Answer> answer;
};

/// The model's last reply, if it made no calls. Continued replies are joined.
struct FinalReply {
  std::string text;
  ReplyEnd end = ReplyEnd::end_turn;
  json::object stop_details;
};

/// How long the model has been making calls that it had made before, with the same results.
struct Repetition {
  /// The fingerprints of the latest calls, oldest first.
  std::deque<std::string> fingerprints;
  /// The rounds in a row that held nothing but repeats.
  int rounds = 0;
  bool has_unknown_effects = false;
  /// The count of `rounds` at which the model was told, if it has been.
  std::optional<int> told_at;
};

/// Where an open turn stands: the fold of its records. Its size does not grow with the number of steps.
struct TurnState {
  void apply(const Record& record);

  [[nodiscard]] bool has_open_calls() const { return delivered < calls.size(); }
  [[nodiscard]] const PendingRequest* pending_request() const;
  /// How many rounds in a row this same call has failed, with nothing changed in between.
  [[nodiscard]] int failures_of(const ToolCall& call) const;

  std::optional<std::string> instructions;
  /// See record::ContextGiven.
  std::string context;
  bool cancel_requested = false;
  int resumes_without_progress = 0;
  std::int64_t steps = 0;
  Usage usage;
  int output_repairs = 0;
  /// How often a Stop hook, and the turn's outcome, have sent the model back to work.
  int stop_blocks = 0;
  int revisions = 0;
  std::optional<record::Halted> halted;
  /// These two are about the time since the last reply.
  std::map<std::string, Verdict, std::less<>> verdicts;
  bool was_summarised = false;
  /// The last message for which memory was searched.
  std::string recalled_for;

  /// The reply that clients have seen part of, if any.
  std::string open_reply_id;
  std::string last_reply_id;
  std::optional<FinalReply> final_reply;
  std::string continued_text;

  /// The calls of the last reply. The first `delivered` have their results in the history.
  std::vector<CallState> calls;
  std::size_t delivered = 0;
  /// The requests of this round, including those of sub-agents.
  std::vector<RequestState> requests;
  std::vector<record::SteerQueued> steers;

  /// Whether the next reply is to be made with tool use turned off, and whether the last one was.
  bool tools_off = false;
  bool tools_were_off = false;
  std::optional<record::LastStep> last_step;

  Repetition repetition;
  std::map<std::string, int> failure_streaks;
  std::map<std::string, int> failures_by_tool;
};

}  // namespace engine::journal
