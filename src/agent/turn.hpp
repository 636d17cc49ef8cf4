#pragma once

#include <memory>
#include <set>
#include <string>

#include "agent/agent_settings.hpp"
#include "catalog/catalog.hpp"
#include "journal/turn_log.hpp"
#include "llm/models.hpp"
#include "tools/registry.hpp"
#include "types/event_sink.hpp"

namespace engine::agent {

class Loop;

enum class TurnPhase {
  preparing,
  /// It takes steps, or is about to complete and would go on for another message.
  working,
  /// Its outcome is settled, so no further message would be answered.
  ending,
};

/// A turn while it runs. Only the log outlasts a crash; the rest is set up anew from it.
struct Turn {
  /// The turn that the client started. It holds the budget and the requests of all its sub-agents.
  [[nodiscard]] Turn& root() { return parent != nullptr ? parent->root() : *this; }
  [[nodiscard]] int level() const { return parent != nullptr ? parent->level() + 1 : 0; }

  [[nodiscard]] const journal::TurnState& state() const { return log->state(); }
  [[nodiscard]] const journal::TurnOptions& options() const { return log->turn().options; }
  [[nodiscard]] const std::string& task_id() const {
    return parent != nullptr ? parent->task_id() : log->task().id;
  }
  /// Known once the turn is set up. A sub-agent has its parent's.
  [[nodiscard]] const Workspace& workspace() const { return requester.workspace; }
  [[nodiscard]] std::optional<Effort> effort() const {
    return options().effort ? options().effort : agent.effort;
  }
  [[nodiscard]] ModelFacts model() const { return models.facts(agent.model); }
  [[nodiscard]] Time now() const { return journal.clock.now(); }
  [[nodiscard]] const security::Secrets& secrets() const { return journal.redactor.secrets(); }
  [[nodiscard]] std::shared_ptr<tools::Tool> find_tool(std::string_view name) const {
    const auto offered = engine::tools::find_tool(tools, name);
    return offered ? offered : engine::tools::find_tool(deferred_tools, name);
  }
  /// Notified after each commit.
  [[nodiscard]] Signal& changed() const { return log->feed()->changed; }

  /// The loop that runs this turn and its sub-agents.
  Loop& loop;
  const AgentSettings& settings;
  journal::Journal& journal;
  llm::Models& models;
  EventSink& sink;
  Executor executor;
  std::unique_ptr<journal::TurnLog> log;
  /// Requested by a cancel, and when the budget's time is up.
  StopScope stop;
  Turn* parent = nullptr;
  /// The parent of its steps.
  SpanContext span;
  /// How many calls that may have effects are running, in it and in its sub-agents.
  int active_effects = 0;
  TurnPhase phase = TurnPhase::preparing;

  // See attendance.hpp.
  int calls_waiting_for_client = 0;
  /// A person answered through another route while no client followed, and so let it go on.
  bool was_answered_elsewhere = false;
  /// The waiting request was raised after its client had left.
  bool is_request_unseen = false;

  catalog::AgentDefinition agent;
  permissions::Requester requester;
  /// Its task's or, for a sub-agent, its parent's less what its own definition turns off.
  MemoryAccess memory;
  std::string system_prompt;
  tools::ToolList tools;
  /// What its sub-agents choose from: not the tools that work on this turn itself.
  tools::ToolList inheritable_tools;
  /// The agent may call these too, but is not sent their definitions.
  tools::ToolList deferred_tools;
  /// What clients have been told is left out of its requests, so that they are told once.
  std::set<std::string> reported_omissions;
};

}  // namespace engine::agent
