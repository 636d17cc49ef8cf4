#pragma once

#include "server/ai_sdk/chat_input.hpp"
#include "server/ai_sdk/message_writer.hpp"
#include "server/chat/stream.hpp"

namespace engine::server::ai_sdk {

/// Turns a turn's events into the AI SDK's UI message stream. The turn is one assistant message, with a step
/// for each reply of the model. Every response reads the turn from its start.
class Translator : public chat::Encoder {
 public:
  /// `client` is as much of the message as the client has.
  Translator(std::string task_id, std::string_view turn_id, ClientReply client)
      : task_id_(std::move(task_id)), client_(std::move(client)), writer_(turn_id, client_.steps) {}

  void add(const Envelope& envelope) override;
  void pause(const event::RequestRaised& request) override;
  [[nodiscard]] std::string interruption(const Error& error) const override;
  [[nodiscard]] bool has_ended() const override { return writer_.has_ended(); }
  std::string take() override { return writer_.take(); }

 private:
  // Every event needs an overload, or a place in the list of those that go on as data.
  void translate(const event::TurnStarted& /*started*/) {}
  void translate(const event::TurnResumed& /*resumed*/) {}
  void translate(const event::TurnCompleted& completed);
  void translate(const event::TurnCancelled& cancelled);
  void translate(const event::TurnErrored& /*errored*/) { settle_calls(); }
  void translate(const event::Failure& failure);
  void translate(const event::Heartbeat& /*heartbeat*/) {}
  void translate(const event::BlockStarted& /*block*/) { close_text(); }
  void translate(const event::BlockStopped& /*block*/) { close_text(); }
  void translate(const event::TextDelta& delta) { add_text("text", delta); }
  void translate(const event::ThinkingDelta& delta) { add_text("reasoning", delta); }
  void translate(const event::ContentDiscarded& discarded);
  void translate(const event::ModelUsed& used);
  void translate(const event::ToolInputDelta& delta);
  void translate(const event::ToolCalled& called);
  void translate(const event::ToolOutputChunk& output);
  void translate(const event::ToolFinished& result);
  void translate(const event::RequestRaised& request);
  void translate(const event::RequestResolved& resolved);
  void translate(const event::Steered& steered);
  void translate(const chat::OneOf<event::ModelRetry, event::LeftOut, event::CacheHitRatioAlert,
                                   event::Compacted, event::ToolProgress, event::SubAgentChanged,
                                   event::PlanUpdated, event::WorkingMemoryUpdated, event::MemoryRetrieved,
                                   event::HookRan, event::OutcomeChecked> auto& /*data*/) {
    send_as_data();
  }

  void send_as_data();
  void begin_reply(const std::string& reply_id);
  void add_text(std::string_view type, const event::Delta& delta);
  TextPart* open_text();
  void close_text();
  void add_part(Part part);
  /// The part of the current event's call, if the step has it.
  CallPart* find_call(std::string_view call_id);
  void write_output(CallPart& call);
  void resolve_permission(CallPart& call, const event::RequestResolved& resolved);
  void resolve_with_output(CallPart& call);
  /// Takes back the calls that were begun and never made.
  void drop_unmade_calls();
  /// Gives every call a result, so that none looks as if it were still running.
  void settle_calls();
  void end(json::object metadata, json::object last_chunk);

  std::string task_id_;
  ClientReply client_;
  MessageWriter writer_;
  /// The event that is being added.
  const Envelope* current_ = nullptr;

  /// The reply that the current step shows, and where its parts begin.
  std::string step_reply_;
  std::size_t reply_start_ = 0;
  std::string streaming_reply_;
  /// The reply whose calls come next.
  std::string completed_reply_;
  /// The turn has one request at a time.
  event::RequestRaised request_;
  /// Whether the client's message ends with its answer to that request.
  bool client_shows_answer_ = false;
  Usage usage_;
};

}  // namespace engine::server::ai_sdk
