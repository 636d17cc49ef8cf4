#include "replay/referee.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/ids.hpp"
#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "replay/result_comparison.hpp"
#include "replay/stand_ins.hpp"

namespace engine::replay {
namespace {

constexpr std::size_t max_shown_input_bytes = 160;

/// Whether the tool works only in the sandbox or on the turn itself. Any other is answered from the
/// recording, so a kind of tool that is added later cannot reach out of a replay.
bool is_local(const agent::ToolUse& use) {
  const tools::Footprint& footprint = use.review.footprint;
  const std::string& name = use.call.name;
  return name != "file_search" &&
         (footprint.runs_program || !footprint.reads.empty() || !footprint.writes.empty() || name == "job" ||
          name == "submit_output" || name == "read_skill_file" || name.starts_with("skill."));
}

std::string lines_of(const std::vector<std::string>& texts) {
  return fmt::to_string(fmt::join(texts, "\n"));
}

/// The ending as a recording names it, and its cause if it has one.
std::pair<std::string, std::string> ending_of(const agent::Outcome& outcome) {
  using Ending = std::pair<std::string, std::string>;
  return std::visit(Overloaded{
                        [](const event::TurnCompleted& completed) {
                          return Ending(completed.stop_reason,
                                        completed.stop_details ? dump(completed.stop_details->value) : "");
                        },
                        [](const event::TurnCancelled& /*cancelled*/) { return Ending("cancelled", ""); },
                        [](const Error& error) { return Ending("errored", error.message); },
                    },
                    outcome);
}

bool was_cut_short(const RecordedTurn& turn) {
  return turn.ending == "cancelled" || turn.ending == "errored";
}

}  // namespace

void Referee::expect(RecordedTurn& turn, std::size_t number) {
  expected_ = &turn;
  place_ = fmt::format("turn {}", number);
  conversations_.clear();
  unused_exchanges_ = turn.http_hooks;
}

std::optional<Answer> Referee::answer_for(const PendingRequest& request) {
  const FoundCall call = find_call(conversations_.at(request.asker), request.call_id);
  if (call.recorded == nullptr || request.question.kind != QuestionKind::permission ||
      call.progress->approvals_used == call.recorded->approvals.size()) {
    report(call.place,
           fmt::format("it now waits for a person, and did not when it was recorded\n  {}",
                       request.question.reason.empty() ? request.question.text : request.question.reason));
    return std::nullopt;
  }
  const RecordedApproval& approval = call.recorded->approvals[call.progress->approvals_used++];
  Answer answer{.text = approval.answer,
                .feedback = scratch_.moved_in(approval.feedback),
                .remember = approval.remember};
  if (approval.input) {
    answer.input = scratch_.with_all_moved_in(*approval.input).as_object();
  }
  // Nothing can be remembered of a request that has no rule to suggest.
  if (request.question.suggested_rule.empty() && answer.remember) {
    answer.remember = Remember::once;
  }
  return answer;
}

Async<> Referee::prepare(agent::Turn& turn) {
  Conversation& conversation = conversations_[turn.log->turn().id];
  conversation = {.turn = &turn,
                  .replies = expected_->replies,
                  .place = place_,
                  .position = turn.log->history().end() - 1};
  if (turn.parent == nullptr) {
    root_ = &turn;
  } else {
    const Conversation& parent = conversation_of(*turn.parent);
    auto& sub_agents = parent.replies[parent.replies_given - 1].sub_agents;
    const auto own = std::ranges::find(sub_agents, turn.log->parent_call_id(), &RecordedSubAgent::call_id);
    conversation.place =
        fmt::format("{}, reply {}, sub-agent {}", parent.place, parent.replies_given, turn.agent.name);
    if (own == sub_agents.end()) {
      conversation.replies = {};
      report(conversation.place, "it now starts, and did not when it was recorded");
      co_return;
    }
    conversation.replies = own->replies;
    sub_agents_[{turn.parent->log->turn().id, turn.log->parent_call_id()}] = turn.log->turn().id;
  }
  for (const RecordedReply& reply : conversation.replies) {
    for (const RecordedCall& call : reply.tool_calls) {
      if (const auto tool = stand_in_for_turn_tool(call.name);
          tool && !turn.find_tool(call.name) && reason_of(call.result) != Reason::unknown_tool) {
        turn.tools.push_back(tool);
      }
    }
  }
  queue_steers(conversation);
}

// This is the last thing before each call of the model.
Async<> Referee::add_context(agent::Turn& turn) {
  Conversation& conversation = conversation_of(turn);
  const std::vector<std::string> told = compare_results(conversation);
  if (conversation.replies_given == conversation.replies.size()) {
    // The recorded model failed here, or was stopped.
    const bool is_expected = turn.parent != nullptr ? told.empty() : was_cut_short(*expected_);
    if (!is_expected) {
      report(conversation.place, "the model is asked for another reply after its last\n" +
                                     comparer_.contrast("", lines_of(told)));
    }
    turn.stop.request_stop();
    co_return;
  }
  compare_told(conversation, told);
  ++conversation.replies_given;
  conversation.calls.clear();
  queue_steers(conversation);
}

Async<std::optional<ToolOutput>> Referee::answer_call(agent::Turn& turn, const agent::ToolUse& use,
                                                      const tools::CallContext& context) {
  const FoundCall call = find_call(conversation_of(turn), use.call.id);
  if (call.recorded == nullptr) {
    report(call.place, "a call is made that the recording does not have");
    co_return not_run();
  }
  const RecordedCall& recorded = *call.recorded;
  if (is_local(use) && !recorded.outside && recorded.hosts.empty()) {
    co_return std::nullopt;
  }
  call.progress->is_answered = true;
  if (auto refusal = co_await authorise_reach(call, context)) {
    co_return refusal;
  }
  marker_.mark_refused_fetch(*call.recorded, call.place);
  const bool was_refused_inside =
      !recorded.approvals.empty() && recorded.approvals.back().while_running && recorded.fetches.empty();
  if (is_refusal(recorded.result) && recorded.compare != Compare::nothing && !was_refused_inside) {
    report(call.place, "it would now run\n  recorded: " + recorded.result.error);
  }
  co_return output_of(recorded.result);
}

Async<> Referee::after_tool(agent::Turn& turn, agent::ToolUse& use, ToolOutput& output) {
  // Hooks and checks come here too, with no call.
  const FoundCall call = use.call.id.empty() ? FoundCall() : find_call(conversation_of(turn), use.call.id);
  if (call.recorded == nullptr) {
    co_return;
  }
  const RecordedResult& recorded = call.recorded->result;
  const Reason reason = output.error ? output.error->reason : Reason::unspecified;
  if (reason == Reason::sandbox_unavailable && !call.progress->is_answered) {
    sandbox_fault_ = output.error->message;
    report(call.place, output.error->message);
  }
  const bool may_vary = !difference_ && !call.progress->is_answered && !recorded.replaced &&
                        !is_refusal(recorded) && reason != Reason::permission_denied;
  const bool same_status = has_same_status(recorded, output);
  if (may_vary) {
    marker_.mark_own_output(*call.recorded, call.place, output);
  }
  // Hooks then get the output that they got before.
  const Compare compare = call.recorded->compare;
  if (may_vary && (compare == Compare::nothing || (compare == Compare::status && same_status))) {
    ToolOutput earlier = output_of(recorded);
    earlier.notes = std::move(output.notes);
    output = std::move(earlier);
  }
  call.progress->own_text = output.text;
  compare_sub_agent_end(turn, use.call.id);
}

Async<> Referee::before_end(agent::Turn& turn, agent::Outcome& outcome) {
  if (!turn.state().steers.empty() && turn.phase == agent::TurnPhase::working) {
    co_return;
  }
  const auto [ending, cause] = ending_of(outcome);
  // A turn that could not be set up, or whose message a hook blocked, has not been seen yet.
  const auto seen = conversations_.find(turn.log->turn().id);
  if (seen != conversations_.end()) {
    compare_results(seen->second);
  }
  const std::size_t given = seen != conversations_.end() ? seen->second.replies_given : 0;
  const std::string now = cause.empty() ? ending : fmt::format("{}: {}", ending, cause);
  const bool ends_alike = ending == expected_->ending || expected_->ending == "cancelled" ||
                          (expected_->ending == "errored" && ending == "cancelled");
  if (given < expected_->replies.size()) {
    report(place_, fmt::format("it ends after {} of its {} replies\n  now: {}", given,
                               expected_->replies.size(), now));
  } else if (!ends_alike) {
    report(place_, "it ends in another way\n" + comparer_.contrast(expected_->ending, now));
  } else if (!unused_exchanges_.empty() && !was_cut_short(*expected_)) {
    const hooks::HttpExchange& unused = unused_exchanges_.front();
    report(place_, fmt::format("the {} hook at {} is no longer asked", unused.event, unused.host));
  }
  root_ = nullptr;
}

Result<hooks::HookReply> Referee::answer_hook(const hooks::HttpExchange& question) {
  const auto key_of = [](const hooks::HttpExchange& exchange) {
    return std::tie(exchange.event, exchange.handler, exchange.call_id, exchange.parent_call_id);
  };
  const auto found = std::ranges::find(unused_exchanges_, key_of(question), key_of);
  if (found == unused_exchanges_.end()) {
    report(place_, fmt::format("the {} hook at {} is new, has changed or is asked about more, so the "
                               "recording has no answer for it",
                               question.event, question.host));
    return fail(ErrorCode::unavailable, "the recording has no answer");
  }
  const hooks::HttpExchange exchange = std::move(*found);
  unused_exchanges_.erase(found);
  if (!exchange.error.empty()) {
    return fail(ErrorCode::unavailable, exchange.error);
  }
  return hooks::HookReply{.output = scratch_.moved_in(exchange.response)};
}

Referee::FoundCall Referee::find_call(Conversation& conversation, const std::string& call_id) {
  FoundCall found{.place = fmt::format("{}, reply {}", conversation.place, conversation.replies_given)};
  if (conversation.replies_given == 0) {
    return found;
  }
  // The Engine gives a call another id if the conversation has had that one, so calls are matched by
  // position.
  const auto& made = conversation.turn->state().calls;
  const auto call =
      std::ranges::find(made, call_id, [](const journal::CallState& state) { return state.call.id; });
  const auto index = static_cast<std::size_t>(call - made.begin());
  auto& recorded = conversation.replies[conversation.replies_given - 1].tool_calls;
  if (call != made.end() && index < recorded.size()) {
    found.recorded = &recorded[index];
    found.progress = &conversation.calls[call_id];
    const std::string input = dump(found.recorded->input);
    found.place += fmt::format(", {} {}{}", found.recorded->name, head_of(input, max_shown_input_bytes),
                               input.size() > max_shown_input_bytes ? "..." : "");
  }
  return found;
}

std::vector<std::string> Referee::compare_results(Conversation& conversation) {
  std::vector<std::string> told;
  const journal::History& history = conversation.turn->log->history();
  for (; conversation.position < history.end(); ++conversation.position) {
    const Message& message = *history.at(conversation.position).message;
    std::ranges::move(told_by(message), std::back_inserter(told));
    for (const ToolResult* result : blocks_of<ToolResult>(message)) {
      if (const FoundCall call = find_call(conversation, result->call_id); call.recorded != nullptr) {
        compare_result(call, result->output);
      }
    }
  }
  return told;
}

void Referee::compare_result(const FoundCall& call, const ToolOutput& output) {
  if (difference_) {
    return;
  }
  const auto is_same = [&] {
    return is_as_recorded(comparer_, *call.recorded, call.progress->own_text, output);
  };
  if (!is_same()) {
    marker_.mark_result(*call.recorded, call.place, call.progress->own_text, output);
  }
  if (!is_same()) {
    report(call.place, describe_difference(comparer_, call.recorded->result, output));
    return;
  }
  const bool is_judged_inside = !call.recorded->hosts.empty() || !call.recorded->fetches.empty();
  const auto is_missed = [&](const RecordedApproval& approval) {
    return !approval.while_running || is_judged_inside;
  };
  if (std::ranges::any_of(call.recorded->approvals | std::views::drop(call.progress->approvals_used),
                          is_missed)) {
    report(call.place, "it no longer waits for a person's permission");
  }
}

void Referee::compare_told(Conversation& conversation, const std::vector<std::string>& told) {
  RecordedReply& reply = conversation.replies[conversation.replies_given];
  if (difference_ || comparer_.is_same(lines_of(reply.told), lines_of(told))) {
    return;
  }
  const std::string place =
      fmt::format("{}, before reply {}", conversation.place, conversation.replies_given + 1);
  if (!marker_.excuses_told(reply, place, told)) {
    report(place, "hooks or checks tell the model something else\n" +
                      comparer_.contrast(lines_of(reply.told), lines_of(told)));
  }
}

/// Its report is compared as the result of its call, unless that varies.
void Referee::compare_sub_agent_end(const agent::Turn& turn, const std::string& call_id) {
  const auto own = sub_agents_.find({turn.log->turn().id, call_id});
  if (own == sub_agents_.end()) {
    return;
  }
  const Conversation& ended = conversations_.at(own->second);
  if (ended.replies_given < ended.replies.size()) {
    report(ended.place,
           fmt::format("it ends after {} of its {} replies", ended.replies_given, ended.replies.size()));
  }
}

void Referee::queue_steers(const Conversation& conversation) {
  if (conversation.replies_given == conversation.replies.size()) {
    return;
  }
  for (const std::string& text : conversation.replies[conversation.replies_given].steers) {
    conversation.turn->log->commit(
        {.records = {journal::record::SteerQueued{new_id("msg"), scratch_.moved_in(text)}}});
  }
}

/// Today's rules judge the hosts that the call went to.
Async<std::optional<ToolOutput>> Referee::authorise_reach(const FoundCall& call,
                                                          const tools::CallContext& context) {
  for (const RecordedFetch& fetch : call.recorded->fetches) {
    const permissions::action::FetchPage page{net::Url::parse(fetch.url).value_or(net::Url()),
                                              net::Url::parse(fetch.redirector), fetch.vouched};
    if (auto refusal = co_await context.authoriser->authorise(page, context.stop)) {
      co_return refusal;
    }
  }
  for (const RecordedHost& host : call.recorded->hosts) {
    const permissions::action::ReachHost reach{net::Url::parse(host.url).value_or(net::Url())};
    const auto refusal = co_await context.authoriser->authorise(reach, context.stop);
    if (refusal && host.granted) {
      report(call.place,
             fmt::format("it may no longer reach {}\n  now: {}", host.url, refusal->error_text()));
    } else if (!refusal && !host.granted) {
      report(call.place, fmt::format("it may now reach {}, which it was refused", host.url));
    }
  }
  co_return std::nullopt;
}

ToolOutput Referee::output_of(const RecordedResult& result) const {
  ToolOutput output{.text = scratch_.moved_in(result.text)};
  if (!result.error.empty()) {
    output.error = parse_tool_error(scratch_.moved_in(result.error));
  }
  return output;
}

void Referee::report(std::string_view place, std::string_view what) {
  if (!difference_) {
    difference_ = scratch_.moved_out(fmt::format("{}: {}", place, what));
  }
  if (root_ != nullptr) {
    root_->stop.request_stop();
  }
}

}  // namespace engine::replay
