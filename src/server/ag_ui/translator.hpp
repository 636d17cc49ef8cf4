#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "server/ag_ui/client_messages.hpp"
#include "server/chat/stream.hpp"

namespace engine::server::ag_ui {

/// Turns a turn's events into the server-sent events of one AG-UI run.
///
/// A turn that asks for something spans several runs. Each reads the turn from its start, to learn which
/// calls and sub-agents are open, and sends only what the client has not seen.
class Translator : public chat::Encoder {
 public:
  struct Run {
    std::string thread_id;
    std::string run_id;
    /// The run ends when this turn does. The rest of an earlier turn may come first.
    std::string turn_id;
    /// The last event that an earlier run sent, or 0.
    std::int64_t seen_event_id = 0;
  };

  Translator(Run run, json::array client_messages);

  void add(const Envelope& envelope) override;
  void pause(const event::RequestRaised& request) override;
  [[nodiscard]] std::string interruption(const Error& error) const override;
  [[nodiscard]] bool has_ended() const override { return has_ended_; }
  std::string take() override { return std::exchange(frames_, {}); }

  /// Replaces the client's messages with those that it should have.
  void send_snapshot();
  /// Ends a run that has no turn to follow.
  void succeed();

 private:
  struct OpenCall {
    std::string id;
    /// Empty unless a sub-agent made the call.
    std::string sub_agent_id;

    bool operator==(const OpenCall&) const = default;
  };

  struct SubAgent {
    std::string id;
    std::string call_id;
    json::object started;
  };

  // Every event needs an overload, or a place in the list of those that go on as CUSTOM.
  void translate(const event::TurnStarted& /*started*/) {}
  void translate(const event::TurnResumed& /*resumed*/) {}
  void translate(const event::TurnCompleted& completed);
  void translate(const event::TurnCancelled& cancelled);
  void translate(const event::TurnErrored& /*errored*/) {}
  void translate(const event::Failure& failure);
  void translate(const event::Heartbeat& /*heartbeat*/) {}
  void translate(const event::BlockStarted& /*block*/) { close_block(); }
  void translate(const event::BlockStopped& /*block*/) { close_block(); }
  void translate(const event::TextDelta& delta) { add_delta(delta, /*is_reasoning=*/false); }
  void translate(const event::ThinkingDelta& delta) { add_delta(delta, /*is_reasoning=*/true); }
  void translate(const event::ContentDiscarded& discarded) { retract(discarded.message_id); }
  void translate(const event::ModelUsed& used);
  void translate(const event::ToolInputDelta& delta);
  void translate(const event::ToolCalled& call);
  void translate(const event::ToolFinished& result);
  void translate(const event::RequestRaised& request);
  void translate(const event::RequestResolved& resolved);
  void translate(const event::SubAgentChanged& change);
  void translate(const chat::OneOf<event::ModelRetry, event::LeftOut, event::CacheHitRatioAlert,
                                   event::Compacted, event::ToolProgress, event::Steered, event::PlanUpdated,
                                   event::WorkingMemoryUpdated, event::MemoryRetrieved, event::HookRan,
                                   event::OutcomeChecked, event::ToolOutputChunk> auto& /*custom*/) {
    send_as_custom();
  }

  void send_as_custom();
  void begin_reply(const std::string& reply_id);
  void add_delta(const event::Delta& delta, bool is_reasoning);
  void close_block();
  /// Takes back the calls that were begun and never made. Returns whether there were any.
  bool drop_unfinished_calls();
  void retract(std::string_view reply_id);
  void finish(json::object fields);
  void end(std::string_view type, json::object fields);

  /// The id of the sub-agent that the current event comes from, or nothing.
  [[nodiscard]] std::string sub_agent_id() const;
  [[nodiscard]] json::object attributed(json::object fields) const;
  void send(std::string_view type, json::object fields);

  Run run_;
  ClientMessages client_messages_;
  std::string frames_;
  /// The event that is being added.
  const Envelope* current_ = nullptr;
  bool is_muted_ = false;
  bool has_ended_ = false;

  enum class OpenBlock { none, text, reasoning };
  OpenBlock open_block_ = OpenBlock::none;
  std::string streaming_reply_;
  /// The reply whose calls come next.
  std::string completed_reply_;
  /// The arguments so far of the calls that are being written, by id.
  std::map<std::string, std::string> unfinished_calls_;
  std::vector<OpenCall> open_calls_;
  std::set<std::string, std::less<>> client_calls_;
  /// The call that the last request was about.
  std::string asking_call_;
  /// Those that are open, parents first.
  std::vector<SubAgent> sub_agents_;
  std::map<std::string, Usage> usage_by_model_;
};

}  // namespace engine::server::ag_ui
