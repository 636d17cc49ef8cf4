#pragma once

#include <algorithm>
#include <memory>
#include <set>
#include <stop_token>
#include <string>

#include "agent/services.hpp"
#include "journal/turn_log.hpp"

namespace engine {

/// A turn while it runs. Only the log outlasts a crash; the rest is set up anew from it.
struct Turn {
  Turn(AgentServices& its_services, std::unique_ptr<TurnLog> its_log)
      : services(its_services), log(std::move(its_log)), stop(services.executor, {}) {}

  /// A sub-agent's turn.
  Turn(Turn& its_parent, std::unique_ptr<TurnLog> its_log, const std::stop_token& call_stop)
      : services(its_parent.services),
        log(std::move(its_log)),
        stop(services.executor, call_stop),
        parent(&its_parent) {}

  /// The turn that the client started. It holds the budget and the requests of all its sub-agents.
  [[nodiscard]] Turn& root() { return parent != nullptr ? parent->root() : *this; }
  [[nodiscard]] int level() const { return parent != nullptr ? parent->level() + 1 : 0; }

  [[nodiscard]] const TurnState& state() const { return log->state(); }
  [[nodiscard]] const TurnOptions& options() const { return log->turn().options; }
  [[nodiscard]] const std::string& task_id() const {
    return parent != nullptr ? parent->task_id() : log->task().id;
  }
  [[nodiscard]] std::optional<Effort> effort() const {
    return options().effort ? options().effort : agent.effort;
  }
  [[nodiscard]] ModelFacts model() const { return services.herald.facts(agent.model); }
  [[nodiscard]] Time now() const { return services.journal.clock.now(); }
  [[nodiscard]] Tool* find_tool(std::string_view name) const {
    const auto is_named = [&](const auto& tool) { return tool->definition().name == name; };
    for (const ToolList* list : {&tools, &deferred_tools}) {
      if (const auto found = std::ranges::find_if(*list, is_named); found != list->end()) {
        return found->get();
      }
    }
    return nullptr;
  }
  /// Notified after each commit.
  [[nodiscard]] Signal& changed() const { return log->feed()->changed; }

  AgentServices& services;
  std::unique_ptr<TurnLog> log;
  /// Requested by a cancel, and when the budget's time is up.
  StopScope stop;
  Turn* parent = nullptr;
  /// How many calls that may have effects are running, in it and in its sub-agents.
  int effects_under_way = 0;
  /// Its loop has returned, so no further message would be answered.
  bool is_ending = false;

  // See attendance.hpp.
  int calls_waiting_for_client = 0;
  /// A person answered through another route while no client followed, and so let it go on.
  bool was_answered_elsewhere = false;
  /// The waiting request was raised after its client had left.
  bool is_request_unseen = false;

  AgentDefinition agent;
  std::string system_prompt;
  ToolList tools;
  /// What its sub-agents choose from: not the tools that work on this turn itself.
  ToolList inheritable_tools;
  /// The agent may call these too, but is not sent their definitions.
  ToolList deferred_tools;
  /// What clients have been told is left out of its requests, so that they are told once.
  std::set<std::string> reported_omissions;
};

}  // namespace engine
