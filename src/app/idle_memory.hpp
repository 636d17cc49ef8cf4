#pragma once

#include "agent/coordinator.hpp"
#include "brain/brain.hpp"
#include "observability/telemetry.hpp"
#include "server/http.hpp"

namespace engine::app {

/// An Engine spends most of its life waiting for its one user, on a host that it shares with many others. So
/// when its work pauses, it gives back SQLite's caches and the heap's free pages. That costs the next turn
/// about a millisecond.
class IdleMemory {
 public:
  IdleMemory(brain::Brain& brain, const agent::Coordinator& coordinator, observability::Telemetry& telemetry)
      : brain_(brain), coordinator_(coordinator), reported_(telemetry.flushed()) {}

  /// Makes the requests of these routes count as work, except those that monitoring repeats.
  void watch(server::Routes& routes);
  Async<> run(std::stop_token stop);

 private:
  Async<Result<server::Response>> handle(const server::Handler& handler, server::Request& request);

  brain::Brain& brain_;
  const agent::Coordinator& coordinator_;
  /// Every turn makes a report when it ends.
  Signal& reported_;
  Signal requested_;
};

}  // namespace engine::app
