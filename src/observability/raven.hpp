#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/log_tap.hpp"
#include "brain/brain.hpp"
#include "observability/event_table.hpp"
#include "observability/logging_sink.hpp"
#include "observability/metrics.hpp"
#include "observability/raven_settings.hpp"

namespace engine {

/// The sink of a serving Engine: it logs each report, counts it and stores it. Warnings and errors that were
/// only logged are stored too. Reports wait a moment, to be stored together in one unsynced commit that is no
/// part of any step.
class Raven : public EventSink {
 public:
  struct Wiring {
    Brain& brain;
    /// The key of the task that has this id, if there is one.
    std::function<std::optional<std::int64_t>(std::string_view)> find_task;
    /// Called after each batch of reports, so soon after every turn's end.
    std::function<void()> on_activity;
  };

  Raven(const Executor& executor, const Clock& clock, const Redactor& redactor, RavenSettings settings);

  /// Until this is called, reports wait.
  void open(Wiring wiring);
  /// Stores what waits, and nothing after that.
  void close();

  void report(Report report) override;

  /// Call it in the transaction of every erasure, which clears the stored messages, since an error's can
  /// quote any conversation. This drops those of the next hour, which may be about requests that were sent
  /// before.
  void drop_messages();

  /// See compile_query.
  Async<Result<json::object>> query(json::value request);
  std::string scrape(const std::vector<raven::Reading>& readings);
  raven::Metrics& metrics() { return metrics_; }

  /// When the oldest event's retention ends.
  std::optional<Time> next_expiry();
  /// Drops a few of the events whose retention has ended.
  void drop_expired();

 private:
  struct Waiting {
    Time at;
    Report report;
  };

  void note_logged(log::Level level, std::string_view logger, std::string_view message,
                   const log::Context& context);
  void enqueue(Report report);
  void flush();
  void store(std::vector<raven::StoredEvent> events);
  raven::EventTable table() { return raven::EventTable(wiring_->brain.database()); }

  const Clock& clock_;
  const Redactor& redactor_;
  RavenSettings settings_;
  LoggingSink log_;
  raven::Metrics metrics_;
  std::optional<Wiring> wiring_;
  std::vector<Waiting> waiting_;
  Alarm next_flush_;
  Time no_messages_until_;
  log::Tap tap_;
};

}  // namespace engine
