#pragma once

#include "agent/extension.hpp"
#include "agent/turn.hpp"
#include "replay/variation_marker.hpp"

namespace engine::replay {

/// Follows the turns of a replay. It answers for the outside world, compares each step with the recording,
/// and stops the turn at the first difference.
class Referee : public agent::Extension, public hooks::HttpStandIn {
 public:
  Referee(const Scratch& scratch, const Comparer& comparer, Mode mode, Notes& notes)
      : scratch_(scratch), comparer_(comparer), marker_(comparer, mode, notes) {}

  /// The turn that starts next is to go like this one. `number` counts from 1.
  void expect(RecordedTurn& turn, std::size_t number);
  /// Nothing if the request is a difference.
  std::optional<Answer> answer_for(const PendingRequest& request);

  /// Where the first difference is, and what it is.
  [[nodiscard]] const std::optional<std::string>& difference() const { return difference_; }
  /// Set if commands cannot run here, so that nothing can be said about the recording.
  [[nodiscard]] const std::optional<std::string>& sandbox_fault() const { return sandbox_fault_; }

  Async<> prepare(agent::Turn& turn) override;
  Async<> add_context(agent::Turn& turn) override;
  Async<std::optional<ToolOutput>> answer_call(agent::Turn& turn, const agent::ToolUse& use,
                                               const tools::CallContext& context) override;
  Async<> after_tool(agent::Turn& turn, agent::ToolUse& use, ToolOutput& output) override;
  Async<> before_end(agent::Turn& turn, agent::Outcome& outcome) override;
  Result<hooks::HookReply> answer_hook(const hooks::HttpExchange& question) override;

 private:
  struct CallProgress {
    std::size_t approvals_used = 0;
    /// What its tool gave, before any hook. Empty if it did not run.
    std::optional<std::string> own_text;
    bool is_answered = false;
  };
  /// The turn, or one of its sub-agents.
  struct Conversation {
    /// Valid while it runs.
    agent::Turn* turn = nullptr;
    std::span<RecordedReply> replies;
    std::string place;
    std::size_t replies_given = 0;
    /// How much of its history has been compared.
    std::int64_t position = 0;
    /// By id, for the calls of the last reply.
    std::map<std::string, CallProgress> calls;
  };
  struct FoundCall {
    RecordedCall* recorded = nullptr;
    CallProgress* progress = nullptr;
    std::string place;
  };

  Conversation& conversation_of(const agent::Turn& turn) { return conversations_.at(turn.log->turn().id); }
  static FoundCall find_call(Conversation& conversation, const std::string& call_id);
  /// Returns what the model has been told since its last reply.
  std::vector<std::string> compare_results(Conversation& conversation);
  void compare_result(const FoundCall& call, const ToolOutput& output);
  void compare_told(Conversation& conversation, const std::vector<std::string>& told);
  void compare_sub_agent_end(const agent::Turn& turn, const std::string& call_id);
  void queue_steers(const Conversation& conversation);
  Async<std::optional<ToolOutput>> authorise_reach(const FoundCall& call, const tools::CallContext& context);
  [[nodiscard]] ToolOutput output_of(const RecordedResult& result) const;
  void report(std::string_view place, std::string_view what);

  const Scratch& scratch_;
  const Comparer& comparer_;
  VariationMarker marker_;

  RecordedTurn* expected_ = nullptr;
  std::string place_;
  /// Null between turns.
  agent::Turn* root_ = nullptr;
  /// By the id of their turn.
  std::map<std::string, Conversation> conversations_;
  /// The id of each sub-agent's turn, by those of its parent's turn and of its call.
  std::map<std::pair<std::string, std::string>, std::string> sub_agents_;
  std::vector<hooks::HttpExchange> unused_exchanges_;
  std::optional<std::string> difference_;
  std::optional<std::string> sandbox_fault_;
};

}  // namespace engine::replay
