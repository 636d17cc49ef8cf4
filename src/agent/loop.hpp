#pragma once

// agent/ exists to take a turn from wherever its journal stands to its end. It knows models, tools and the
// journal only through their interfaces, and every feature only as an Extension.

#include "agent/context/cache_monitor.hpp"
#include "agent/extension.hpp"
#include "agent/turn.hpp"
#include "tools/executor.hpp"
#include "tools/registry.hpp"

namespace engine {

/// Runs turns, any number at once. All that it is given must outlive them.
class Loop {
 public:
  Loop(const AgentSettings& settings, const Catalog& catalog, Models& models, const ToolRegistry& registry,
       ToolExecutor& tools, const Extensions& extensions, EventSink& sink)
      : settings_(settings),
        catalog_(catalog),
        models_(models),
        registry_(registry),
        tools_(tools),
        extensions_(extensions),
        sink_(sink) {}

  /// A turn for `log`, which stops with `stop`.
  std::unique_ptr<Turn> make_turn(std::unique_ptr<TurnLog> log, const Executor& executor,
                                  const std::stop_token& stop = {});

  /// Takes a turn, new or resumed, to its outcome.
  Async<Outcome> run(Turn& turn);
  /// Stores that outcome.
  void close(Turn& turn, Outcome outcome);

 private:
  Async<Result<>> prepare(Turn& turn);
  Async<Outcome> take_steps(Turn& turn);

  const AgentSettings& settings_;
  const Catalog& catalog_;
  Models& models_;
  const ToolRegistry& registry_;
  ToolExecutor& tools_;
  const Extensions& extensions_;
  EventSink& sink_;
  CacheMonitor cache_monitor_;
};

}  // namespace engine
