#pragma once

// observability/ exists to show an operator what the Engine did. It turns reports and spans into log lines,
// Prometheus metrics and stored events, which can be queried or drawn as a timeline.

#include <optional>
#include <vector>

#include "base/log.hpp"
#include "brain/brain.hpp"
#include "observability/event_table.hpp"
#include "observability/logging_sink.hpp"
#include "observability/metrics.hpp"
#include "observability/query.hpp"
#include "observability/telemetry_settings.hpp"
#include "types/task_directory.hpp"

namespace engine::observability {

class Tracer;

/// The sink of a serving Engine: it logs each report and span, counts it and stores it. Warnings and errors
/// that were only logged are stored too. Reports wait a moment, to be stored together in one unsynced commit
/// that is no part of any step.
class Telemetry : public EventSink {
 public:
  Telemetry(const Executor& executor, const Clock& clock, const security::Redactor& redactor,
            TelemetrySettings settings);

  /// Reports are queued until this is called.
  void open(brain::Brain& brain, TaskDirectory& tasks);
  /// Stores the queued reports. Later ones are not stored.
  void close();

  void report(Report report) override;
  void record(const Span& span) override;
  void begin_span(const Span& span) override;
  void end_span(const Span& span) override;
  [[nodiscard]] bool wants_content() const override;
  /// Sends the spans that wait, until that is done, fails or is stopped.
  Async<> send_last_spans(std::stop_token stop);
  /// Notified after each batch of reports, so soon after every turn's end.
  Signal& flushed() { return flushed_; }

  /// Call this in the transaction of every erasure. An error message can quote any conversation, so the
  /// erasure clears the stored ones. This also drops those of the next hour, which may be about requests sent
  /// earlier.
  void drop_messages();

  Async<json::object> query(CompiledQuery compiled);
  std::string scrape(const std::vector<Reading>& readings);
  Metrics& metrics() { return metrics_; }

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
  void store(std::vector<StoredEvent> events);
  EventTable table() { return EventTable(brain_->database()); }

  const Clock& clock_;
  const security::Redactor& redactor_;
  TelemetrySettings settings_;
  LoggingSink log_;
  Metrics metrics_{redactor_};
  /// Null unless it is open.
  brain::Brain* brain_ = nullptr;
  TaskDirectory* tasks_ = nullptr;
  Signal flushed_;
  std::vector<Waiting> waiting_;
  Alarm next_flush_;
  Time no_messages_until_;
  log::Tap tap_;
  /// Null if traces are off.
  std::shared_ptr<Tracer> tracer_;
};

}  // namespace engine::observability
