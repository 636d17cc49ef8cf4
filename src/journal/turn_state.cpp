#include "journal/turn_state.hpp"

#include <algorithm>
#include <utility>

namespace engine::journal {
namespace {

constexpr std::size_t remembered_calls = 64;

std::string signature_of(const ToolCall& call) {
  return call.name + dump(call.input);
}

CallState& call_with_id(TurnState& state, const std::string& id) {
  return state.calls.at(index_of_call(state.calls, id));
}

void count_failures_of_round(TurnState& state) {
  const bool changed_something =
      std::ranges::any_of(state.calls, [](const CallState& call) { return call.dispatched && !call.failed; });
  std::map<std::string, int> streaks;
  for (const CallState& call : state.calls) {
    if (call.failed) {
      streaks[signature_of(call.call)] = 1 + (changed_something ? 0 : state.failures_of(call.call));
      ++state.failures_by_tool[call.call.name];
    }
  }
  state.failure_streaks = std::move(streaks);
}

/// Returns whether the fingerprint was there before.
bool remember_call(Repetition& repetition, const std::string& fingerprint) {
  auto& known = repetition.fingerprints;
  if (fingerprint.empty()) {
    known.clear();
    return false;
  }
  const bool was_known = std::erase(known, fingerprint) > 0;
  known.push_back(fingerprint);
  if (known.size() > remembered_calls) {
    known.pop_front();
  }
  return was_known;
}

void count_repeats_of_round(TurnState& state) {
  Repetition& repetition = state.repetition;
  if (!std::ranges::all_of(state.calls, &CallState::is_repeat)) {
    repetition = {.fingerprints = std::move(repetition.fingerprints)};
    return;
  }
  ++repetition.rounds;
  repetition.has_unknown_effects |= std::ranges::any_of(state.calls, &CallState::has_unknown_effects);
}

/// The last reply no longer ends the turn, whether it answered in text or by a call.
void reopen(TurnState& state) {
  state.final_reply.reset();
  state.continued_text.clear();
  state.calls.clear();
  state.delivered = 0;
}

void fold(TurnState& state, const record::Resumed& /*resumed*/) {
  // Waiting for a person is not being stuck.
  if (state.pending_request() == nullptr) {
    ++state.resumes_without_progress;
  }
}

void fold(TurnState& state, const record::CancelRequested& /*cancel*/) {
  state.cancel_requested = true;
}

void fold(TurnState& state, const record::Recalled& recalled) {
  state.recalled_for = recalled.message_id;
}

void fold(TurnState& state, const record::ReplyOpened& opened) {
  state.open_reply_id = opened.message_id;
}

void fold(TurnState& state, const record::ReplyDiscarded& /*discarded*/) {
  state.open_reply_id.clear();
}

void fold(TurnState& state, const record::Replied& reply) {
  state.resumes_without_progress = 0;
  ++state.steps;
  state.open_reply_id.clear();
  state.last_reply_id = reply.message_id;
  state.tools_were_off = std::exchange(state.tools_off, false);
  state.calls.clear();
  state.delivered = 0;
  state.requests.clear();
  state.verdicts.clear();
  state.was_summarised = false;
  for (const ToolCall& call : reply.calls) {
    state.calls.push_back({.call = call});
  }
  state.final_reply.reset();
  if (reply.calls.empty()) {
    state.final_reply = {state.continued_text + reply.text, reply.end, reply.details};
  }
  state.continued_text.clear();
}

void fold(TurnState& state, const record::Spent& spent) {
  state.usage += spent.usage;
}

void fold(TurnState& state, const record::Nudged& nudged) {
  switch (nudged.reason) {
    case Nudge::continuation:
      state.continued_text = state.final_reply.value().text;
      break;
    case Nudge::output_repair:
      ++state.output_repairs;
      break;
    case Nudge::repetition:
      state.repetition.told_at = state.repetition.rounds;
      break;
    case Nudge::answer:
      state.tools_off = true;
      state.repetition = {};
      break;
    case Nudge::stop_hook:
      ++state.stop_blocks;
      reopen(state);
      break;
    case Nudge::revision:
      ++state.revisions;
      reopen(state);
      break;
  }
  state.final_reply.reset();
}

void fold(TurnState& state, const record::Compacted& compacted) {
  state.was_summarised = state.was_summarised || compacted.is_summary;
  // Reading again what the model can no longer see is not repeating.
  auto& known = state.repetition.fingerprints;
  while (known.size() > state.calls.size()) {
    known.pop_front();
  }
}

void fold(TurnState& state, const record::LastStep& last) {
  state.last_step = last;
  state.tools_off = true;
}

void fold(TurnState& state, const record::ContextGiven& given) {
  state.context = given.text;
}

void fold(TurnState& state, const record::Instructed& instructed) {
  state.instructions = instructed.text;
}

void fold(TurnState& state, const record::Dispatched& intent) {
  call_with_id(state, intent.call_id).dispatched = true;
}

void fold(TurnState& state, const record::Ran& ran) {
  state.resumes_without_progress = 0;
  call_with_id(state, ran.result.call_id).ran = ran;
}

void fold(TurnState& state, const record::Judged& judged) {
  state.resumes_without_progress = 0;
  state.verdicts[judged.key] = judged.verdict;
}

void fold(TurnState& state, const record::Halted& halted) {
  state.halted = halted;
}

void fold(TurnState& state, const record::Held& held) {
  state.resumes_without_progress = 0;
  call_with_id(state, held.result.call_id).held = held.result.output;
}

void fold(TurnState& state, const record::Delivered& delivered) {
  state.resumes_without_progress = 0;
  CallState& call = state.calls.at(state.delivered++);
  call.failed = delivered.failed;
  call.is_repeat = remember_call(state.repetition, delivered.fingerprint);
  call.has_unknown_effects = delivered.has_unknown_effects;
  if (!state.has_open_calls()) {
    count_failures_of_round(state);
    count_repeats_of_round(state);
  }
}

void fold(TurnState& state, const record::Asked& asked) {
  state.requests.push_back({.request = asked.request});
}

void fold(TurnState& state, const record::Answered& answered) {
  // One request is shown at a time, so the answer is to the last.
  state.requests.back().answer = answered.answer;
  if (answered.answer.given()) {
    state.resumes_without_progress = 0;
  }
}

void fold(TurnState& state, const record::SubAgentStepped& /*step*/) {
  state.resumes_without_progress = 0;
  ++state.steps;
}

void fold(TurnState& state, const record::SteerQueued& steer) {
  state.steers.push_back(steer);
}

void fold(TurnState& state, const record::SteersDelivered& /*delivered*/) {
  // The last reply no longer answers the last message.
  state.steers.clear();
  // The user may just have allowed what was refused.
  state.failure_streaks.clear();
  state.repetition = {};
  state.tools_off = state.tools_off && state.last_step;
  reopen(state);
}

}  // namespace

std::size_t index_of_call(std::span<const CallState> calls, std::string_view id) {
  const auto found = std::ranges::find_if(calls, [&](const CallState& state) { return state.call.id == id; });
  return static_cast<std::size_t>(found - calls.begin());
}

void TurnState::apply(const Record& record) {
  std::visit([this](const auto& step) { fold(*this, step); }, record);
}

const PendingRequest* TurnState::pending_request() const {
  return requests.empty() || requests.back().answer ? nullptr : &requests.back().request;
}

int TurnState::failures_of(const ToolCall& call) const {
  if (failure_streaks.empty()) {
    return 0;
  }
  const auto streak = failure_streaks.find(signature_of(call));
  return streak == failure_streaks.end() ? 0 : streak->second;
}

}  // namespace engine::journal
