#pragma once

// agent/ exists to take a turn from wherever its journal stands to its end. It knows models, tools and the
// journal only through their interfaces, and every feature only as an Extension.

#include "agent/context/cache_monitor.hpp"
#include "agent/extension.hpp"
#include "agent/turn.hpp"
#include "tools/executor.hpp"
#include "tools/registry.hpp"

namespace engine::agent {

class ToolIndex;

/// Runs turns, any number at once. All that it is given must outlive them.
class Loop {
 public:
  Loop(const AgentSettings& settings, const catalog::Catalog& catalog, llm::Models& models,
       const tools::ToolRegistry& registry, tools::ToolExecutor& tools, const Extensions& extensions,
       EventSink& sink)
      : settings_(settings),
        catalog_(catalog),
        models_(models),
        registry_(registry),
        tools_(tools),
        extensions_(extensions),
        sink_(sink) {}

  /// A turn for `log`, which stops with `stop`.
  std::unique_ptr<Turn> make_turn(std::unique_ptr<journal::TurnLog> log, const Executor& executor,
                                  const std::stop_token& stop = {});

  /// Takes a turn, new or resumed, to its outcome.
  Async<Outcome> run(Turn& turn);
  /// Sets up a turn on a draft log, so that it has the prompt and the tools that it would run with.
  Async<Result<>> preview(Turn& turn);
  /// Makes the entry that stores a root turn's outcome, on a worker if it is large. Call `close` next, with
  /// no wait in between.
  Async<journal::Entry> prepare_close(Turn& turn, Outcome& outcome);
  void close(Turn& turn, const Outcome& outcome, journal::Entry closing);

  [[nodiscard]] const Extensions& extensions() const { return extensions_; }
  [[nodiscard]] permissions::Policy& policy() const { return tools_.policy(); }
  /// The search index of deferred tools, which turns share. Null until one needs it.
  [[nodiscard]] std::shared_ptr<ToolIndex>& tool_index() { return tool_index_; }

 private:
  Async<Result<>> prepare(Turn& turn);
  Async<Outcome> take_steps(Turn& turn);
  Async<> announce_end(Turn& turn, Outcome& outcome);
  Async<bool> is_accepted(Turn& turn, Outcome& outcome);

  const AgentSettings& settings_;
  const catalog::Catalog& catalog_;
  llm::Models& models_;
  const tools::ToolRegistry& registry_;
  tools::ToolExecutor& tools_;
  const Extensions& extensions_;
  EventSink& sink_;
  CacheMonitor cache_monitor_;
  std::shared_ptr<ToolIndex> tool_index_;
};

}  // namespace engine::agent
