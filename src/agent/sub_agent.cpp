#include "agent/sub_agent.hpp"

#include <fmt/format.h>

#include "agent/context/shown_history.hpp"
#include "agent/context/shown_media.hpp"
#include "agent/intake.hpp"
#include "agent/loop.hpp"
#include "agent/spans.hpp"
#include "base/overloaded.hpp"

namespace engine::agent {
namespace {

constexpr int max_levels = 2;
constexpr std::size_t max_answer_bytes = 50'000;

json::object definition_of(const tools::Delegation& delegation, const Turn& parent) {
  return {{"name", delegation.name},
          {"system_prompt", delegation.system_prompt},
          {"workspace_instructions", delegation.workspace_instructions},
          {"tools", json::value_from(delegation.tools)},
          {"permissions", to_json(delegation.permissions)},
          {"memory", to_json(delegation.memory)},
          {"model", delegation.model.empty() ? parent.agent.model : delegation.model},
          {"effort", delegation.effort ? json::value(name_of(*delegation.effort)) : json::value()}};
}

/// The turn's options were checked against its own model, so only a sub-agent on that model gets them.
journal::TurnOptions options_for(const tools::Delegation& delegation, const Turn& parent) {
  if (!delegation.model.empty() && parent.models.facts(delegation.model).origin != parent.model().origin) {
    return {.output_schema = delegation.output_schema};
  }
  return {.effort = delegation.effort ? delegation.effort : parent.effort(),
          .temperature = parent.options().temperature,
          .max_output_tokens = parent.options().max_output_tokens,
          .output_schema = delegation.output_schema};
}

/// The task, with those attachments of the user's request that the sub-agent's model takes.
std::vector<Block> first_message_of(const tools::Delegation& delegation, Turn& parent) {
  std::vector<Block> content{TextBlock{delegation.task}};
  const std::string& model = delegation.model.empty() ? parent.agent.model : delegation.model;
  for (MediaBlock& media : attachments_of_request(parent.root())) {
    if (check_media(parent.models, model, media)) {
      // The digest names the bytes that the task already holds.
      media.base64 = nullptr;
      content.emplace_back(std::move(media));
    }
  }
  content.emplace_back(time_of_sending(parent.journal, parent.settings, parent.root().log->task().key));
  return content;
}

std::string report_of(const journal::TurnState& state) {
  return state.final_reply ? with_middle_cut(state.final_reply->text, max_answer_bytes,
                                             "[The middle of this report is cut out, since it is too long.]")
                           : "";
}

/// A report that is not whole is a failure, so that no parent takes it for one that is.
ToolOutput output_of_completed(const journal::TurnState& state) {
  ToolOutput output;
  if (state.final_reply.value().end == journal::ReplyEnd::max_tokens) {
    output = tool_failure(Reason::max_tokens,
                          "the sub-agent's report was cut off at the output limit, and is incomplete");
  } else if (state.final_reply->end == journal::ReplyEnd::refusal) {
    output = tool_failure(Reason::refusal, "the sub-agent's model declined the task");
  }
  output.text = report_of(state);
  return output;
}

}  // namespace

Async<ToolOutput> SubAgent::delegate(tools::Delegation delegation, std::stop_token stop) {
  if (parent_.level() >= max_levels) {
    co_return tool_failure(Reason::too_deep,
                           fmt::format("sub-agents nest {} levels at most: do this yourself", max_levels));
  }
  // Its report would carry what it recalled into this conversation.
  if (const std::string& scope = delegation.memory.scope; !scope.empty() && scope != parent_.memory.scope) {
    co_return tool_failure(
        Reason::permission_denied,
        fmt::format("{} works only in its own scope of memory, which this task is not in", delegation.name));
  }
  auto log = parent_.log->sub_log(call_id_, {.agent = definition_of(delegation, parent_),
                                             .content = first_message_of(delegation, parent_),
                                             .options = options_for(delegation, parent_)});
  const auto child = parent_.loop.make_turn(std::move(log), parent_.executor, stop);
  Turn& turn = *child;
  turn.parent = &parent_;
  turn.span = span_.child(turn.log->turn().id);
  turn.tools = std::move(delegation.own_tools);
  using Phase = event::SubAgentPhase;
  event::SubAgentChanged change{.agent = delegation.name,
                                .phase = turn.log->was_reopened() ? Phase::resumed : Phase::started};
  turn.log->emit(change);

  const Outcome outcome = co_await turn.loop.run(turn);
  turn.sink.record(span_of(turn, &outcome));
  ToolOutput output =
      std::visit(Overloaded{
                     [&](const event::TurnCompleted& completed) {
                       change.phase = Phase::completed;
                       return completed.output ? ToolOutput{.text = dump(completed.output->value)}
                                               : output_of_completed(turn.state());
                     },
                     [&](const event::TurnCancelled& /*cancelled*/) {
                       change.phase = Phase::cancelled;
                       return tool_failure(Reason::cancelled,
                                           "the sub-agent was stopped, and may have done part of its task");
                     },
                     [&](const Error& error) {
                       change.phase = Phase::errored;
                       ToolOutput failure = tool_failure(Reason::subagent_failed, error.message);
                       failure.text = report_of(turn.state());
                       return failure;
                     },
                 },
                 outcome);
  turn.log->emit(change);
  co_return output;
}

}  // namespace engine::agent
