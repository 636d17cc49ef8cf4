#include "app/pruner.hpp"

#include "app/settings/settings.hpp"
#include "journal/journal.hpp"
#include "observability/telemetry.hpp"

namespace engine::app {
namespace {

using namespace std::chrono_literals;

constexpr Duration max_slack = 1h;
constexpr Duration pause_after_failure = 10min;

Duration slack_for(Duration lifetime) {
  return std::min(lifetime / 10, max_slack);
}

}  // namespace

Pruner::Pruner(journal::Journal& journal, memory::WorkingMemory& notes, observability::Telemetry& telemetry,
               const Settings& settings)
    : clock_(journal.clock), stored_(telemetry.flushed()) {
  const Duration lifetime = settings.agent.event_lifetime;
  stores_.push_back(
      {.next_expiry =
           [&journal, lifetime] {
             const auto cutoff = journal.events.first_cutoff();
             return cutoff ? std::optional<Time>(*cutoff + lifetime) : std::nullopt;
           },
       .drop_some = [&journal, lifetime] { journal.events.expire(journal.clock.now() - lifetime); },
       .slack = slack_for(lifetime)});
  stores_.push_back({.next_expiry = [&notes] { return notes.first_expiry(); },
                     .drop_some = [&notes] { notes.drop_expired(); },
                     .slack = max_slack});
  stores_.push_back({.next_expiry = [&telemetry] { return telemetry.next_expiry(); },
                     .drop_some = [&telemetry] { telemetry.drop_expired(); },
                     .slack = slack_for(settings.telemetry.retention)});
}

Async<> Pruner::run(std::stop_token stop) {
  while (!stop.stop_requested()) {
    try {
      co_await stored_.wait(stop, co_await prune());
      continue;
    } catch (const brain::StorageError& cause) {
      log::warning("app", "what has expired could not be dropped", {.extra = {{"cause", cause.what()}}});
    }
    co_await sleep_for(pause_after_failure, stop);
  }
}

Async<std::optional<Duration>> Pruner::prune() {
  // A round that has dropped something is followed by another, since more may be stored while it yields.
  while (true) {
    std::optional<Duration> delay;
    bool has_dropped = false;
    for (const Store& store : stores_) {
      const auto expiry = store.next_expiry();
      if (const Time now = clock_.now(); expiry && *expiry <= now) {
        store.drop_some();
        has_dropped = true;
      } else if (expiry) {
        delay = std::min(delay.value_or(Duration::max()),
                         std::chrono::ceil<Duration>(*expiry - now) + store.slack);
      }
    }
    if (!has_dropped) {
      co_return delay;
    }
    co_await yield_to_loop();
  }
}

}  // namespace engine::app
