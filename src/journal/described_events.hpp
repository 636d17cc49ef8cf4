#pragma once

// The name and the members of each event, as they are published and stored. A member that is not listed here
// never leaves the process, and an event that is not listed does not compile.

#include "base/described_json.hpp"
#include "types/event.hpp"

namespace engine::event {

struct Name {
  std::string_view type;
  /// The events of a turn's lifecycle share their type, and differ in this.
  std::string_view phase = {};
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are lists.
#define ENGINE_DESCRIBE_EVENT(Kind, bases, members, ...) \
  BOOST_DESCRIBE_STRUCT(Kind, bases, members)            \
  constexpr Name published_name(const Kind* /*kind*/) {  \
    return {__VA_ARGS__};                                \
  }

BOOST_DESCRIBE_STRUCT(Delta, (), (message_id, text))
BOOST_DESCRIBE_STRUCT(OfRequest, (), (request_id))
BOOST_DESCRIBE_STRUCT(PlanUpdated::Goal, (), (id, title, status))

ENGINE_DESCRIBE_EVENT(TurnStarted, (), (message_id), "thread_lifecycle", "started")
ENGINE_DESCRIBE_EVENT(TurnResumed, (), (), "thread_lifecycle", "resumed")
ENGINE_DESCRIBE_EVENT(TurnCompleted, (),
                      (message_id, stop_reason, files_changed, files_omitted, stop_details, output),
                      "thread_lifecycle", "completed")
ENGINE_DESCRIBE_EVENT(TurnCancelled, (), (), "thread_lifecycle", "cancelled")
ENGINE_DESCRIBE_EVENT(TurnErrored, (), (error), "thread_lifecycle", "errored")
ENGINE_DESCRIBE_EVENT(Failure, (), (error, message, details), "error")
ENGINE_DESCRIBE_EVENT(Heartbeat, (), (), "heartbeat")
ENGINE_DESCRIBE_EVENT(BlockStarted, (), (block_index, block_type), "content_block_start")
ENGINE_DESCRIBE_EVENT(BlockStopped, (), (block_index, block_type), "content_block_stop")
ENGINE_DESCRIBE_EVENT(TextDelta, (Delta), (), "text_delta")
ENGINE_DESCRIBE_EVENT(ThinkingDelta, (Delta), (), "thinking_delta")
ENGINE_DESCRIBE_EVENT(ContentDiscarded, (), (message_id), "content_discarded")
ENGINE_DESCRIBE_EVENT(ModelUsed, (Usage), (model), "usage")
ENGINE_DESCRIBE_EVENT(ModelRetry, (), (attempt, delay_ms, model, reason), "llm_retry")
ENGINE_DESCRIBE_EVENT(LeftOut, (), (kind, name, reason), "input_omitted")
ENGINE_DESCRIBE_EVENT(CacheHitRatioAlert, (), (ratio, threshold), "cache_hit_ratio_alert")
ENGINE_DESCRIBE_EVENT(Compacted, (), (before_tokens, after_tokens, strategy), "compaction_event")
ENGINE_DESCRIBE_EVENT(ToolInputDelta, (), (message_id, tool_call_id, tool, partial_json), "tool_input_delta")
ENGINE_DESCRIBE_EVENT(ToolCalled, (), (tool, tool_call_id, input), "tool_call")
ENGINE_DESCRIBE_EVENT(ToolProgress, (), (tool_call_id, progress, total, message), "tool_progress")
ENGINE_DESCRIBE_EVENT(ToolOutputChunk, (), (tool_call_id, stream, chunk, truncated), "tool_output")
ENGINE_DESCRIBE_EVENT(ToolFinished, (), (tool_call_id, output, error, diff), "tool_result")
ENGINE_DESCRIBE_EVENT(RequestRaised, (OfRequest),
                      (kind, question, reason, options, tool, tool_call_id, input, created_at, expires_at,
                       suggested_rule, editable, diff),
                      "hitl_request")
ENGINE_DESCRIBE_EVENT(RequestResolved, (OfRequest), (answer, source, input), "hitl_resolved")
ENGINE_DESCRIBE_EVENT(HookRan, (), (hook_event, decision, reason, tool_call_id, input, system_message),
                      "hook_result")
ENGINE_DESCRIBE_EVENT(OutcomeChecked, (), (iteration, result, explanation), "outcome_result")
ENGINE_DESCRIBE_EVENT(Steered, (), (message_id, message), "steer_delivered")
ENGINE_DESCRIBE_EVENT(SubAgentChanged, (), (agent, phase), "subagent_lifecycle")
ENGINE_DESCRIBE_EVENT(PlanUpdated, (), (goals), "plan_update")
ENGINE_DESCRIBE_EVENT(WorkingMemoryUpdated, (), (key, value), "working_memory_update")
ENGINE_DESCRIBE_EVENT(MemoryRetrieved, (), (items, degraded), "memory_retrieval")

#undef ENGINE_DESCRIBE_EVENT

/// Calls `visit(value, mask)` for every UserText in `part`, which is an event or one of its members.
template <class Part>
void for_each_user_text(Part& part, const auto& visit) {
  using Plain = std::remove_const_t<Part>;
  if constexpr (requires { part.mask; }) {
    visit(part.value, part.mask);
  } else if constexpr (DescribedStruct<Plain>) {
    for_each_member(part,
                    [&](std::string_view /*name*/, auto& member) { for_each_user_text(member, visit); });
  } else if constexpr (std::same_as<Plain, Event>) {
    std::visit([&](auto& kind) { for_each_user_text(kind, visit); }, part);
  } else if constexpr (requires { part.has_value(); }) {
    if (part) {
      for_each_user_text(*part, visit);
    }
  } else if constexpr (std::ranges::range<Part> && !std::same_as<Plain, std::string>) {
    std::ranges::for_each(part, [&](auto& item) { for_each_user_text(item, visit); });
  }
}

}  // namespace engine::event
