#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/async.hpp"
#include "journal/journal.hpp"
#include "memory/working_memory.hpp"
#include "observability/telemetry.hpp"

namespace engine::app {

struct Settings;

/// Drops channel state, working memory and Telemetry's events once they have expired. It sleeps until the
/// next expiry, and sets no timer if there is none.
class Pruner {
 public:
  Pruner(journal::Journal& journal, memory::WorkingMemory& notes, observability::Telemetry& telemetry,
         const Settings& settings);

  Async<> run(std::stop_token stop);

 private:
  struct Store {
    std::function<std::optional<Time>()> next_expiry;
    std::function<void()> drop_some;
    /// How long an expired thing may stay, so that one wake-up serves many.
    Duration slack;
  };

  /// Returns how long it is until there is more to do.
  Async<std::optional<Duration>> prune();

  const Clock& clock_;
  std::vector<Store> stores_;
  /// Notified when something that will expire may have been stored.
  Signal& stored_;
};

}  // namespace engine::app
