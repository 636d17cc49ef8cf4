#include "observability/telemetry.hpp"

#include <fmt/format.h>

#include "brain/transaction.hpp"
#include "observability/traces/tracer.hpp"

namespace engine::observability {
namespace {

using namespace std::chrono_literals;

constexpr Duration max_wait = 200ms;
constexpr std::size_t full_batch = 64;

}  // namespace

Telemetry::Telemetry(const Executor& executor, const Clock& clock, const security::Redactor& redactor,
                     TelemetrySettings settings)
    : clock_(clock),
      redactor_(redactor),
      settings_(std::move(settings)),
      next_flush_(executor),
      tap_(std::bind_front(&Telemetry::note_logged, this)),
      tracer_(settings_.traces ? std::make_shared<Tracer>(executor, clock, redactor, *settings_.traces)
                               : nullptr) {}

void Telemetry::open(brain::Brain& brain, TaskDirectory& tasks) {
  brain_ = &brain;
  tasks_ = &tasks;
  if (tracer_) {
    tracer_->open(brain, tasks);
  }
  flush();
}

void Telemetry::close() {
  flush();
  brain_ = nullptr;
  if (tracer_) {
    tracer_->close();
  }
}

void Telemetry::record(const Span& span) {
  metrics_.count(span);
  const auto* call = std::get_if<span::ToolCall>(&span.work);
  // Waiting for a person does not count.
  if (call != nullptr && span.duration.value() - Duration(call->waited_ms) >= settings_.slow_tool) {
    report({"slow_tool", log::Level::warning, span.context.task_id, to_report(span).fields});
  }
  // A trace has a turn from the commit that ends it, and the whole of a call in place of its tool's run.
  if (call == nullptr && !std::holds_alternative<span::Turn>(span.work)) {
    end_span(span);
  }
  report(to_report(span));
}

void Telemetry::begin_span(const Span& span) {
  if (tracer_) {
    tracer_->begin(span);
  }
}

void Telemetry::end_span(const Span& span) {
  if (tracer_) {
    tracer_->end(span);
  }
}

bool Telemetry::wants_content() const {
  return tracer_ && settings_.traces->captures_content;
}

Async<> Telemetry::send_last_spans(std::stop_token stop) {
  if (tracer_) {
    co_await tracer_->finish(stop);
  }
}

void Telemetry::report(Report report) {
  log_.report(report);
  enqueue(std::move(report));
}

void Telemetry::note_logged(log::Level level, std::string_view logger, std::string_view message,
                            const log::Context& context) {
  if (logger == "raven") {
    return;
  }
  Report report{level == log::Level::error ? "error" : "warning", level, std::string(context.task_id),
                context.extra};
  std::string text(message);
  for (const std::string_view name : {"message", "cause"}) {
    if (report.fields.erase(name) > 0) {
      text += fmt::format(": {}", string_at(context.extra, name));
    }
  }
  // A log entry may have free text in these two fields, which would be stored as names.
  report.fields.erase("reason");
  report.fields.erase("tool");
  report.fields["message"] = text;
  report.fields["logger"] = logger;
  if (!context.request_id.empty()) {
    report.fields["request_id"] = context.request_id;
  }
  enqueue(std::move(report));
}

void Telemetry::enqueue(Report report) {
  // Whoever sees a turn end, or something go wrong, may look at the brain next.
  const bool is_urgent =
      report.kind == "turn_ended" || report.level >= log::Level::warning || waiting_.size() + 1 == full_batch;
  if (brain_ != nullptr && (is_urgent || waiting_.empty())) {
    next_flush_.set(is_urgent ? 0ms : max_wait, [this] { flush(); });
  }
  waiting_.push_back({clock_.now(), std::move(report)});
}

void Telemetry::flush() {
  if (brain_ == nullptr || waiting_.empty()) {
    return;
  }
  next_flush_.cancel();
  std::vector<StoredEvent> events;
  for (const auto& [at, report] : std::exchange(waiting_, {})) {
    metrics_.count(events.emplace_back(to_stored_event(at, report, redactor_)));
  }
  if (settings_.retention > Duration::zero()) {
    store(std::move(events));
  }
  flushed_.notify_all();
}

void Telemetry::store(std::vector<StoredEvent> events) try {
  brain::Transaction transaction(brain_->database());
  for (StoredEvent& event : events) {
    const auto task = event.task_id.empty() ? std::nullopt : tasks_->key_of(event.task_id);
    // Work for a task, such as a batch, can outlast it.
    if (!task) {
      event.task_id.clear();
    }
    if (event.at <= no_messages_until_) {
      event.message.reset();
    }
    table().add(event, task);
  }
  transaction.commit();
} catch (const brain::StorageError& cause) {
  log::warning("raven", "events could not be stored", {.extra = {{"cause", cause.what()}}});
}

void Telemetry::drop_messages() {
  no_messages_until_ = clock_.now() + 1h;
  if (tracer_) {
    tracer_->drop_content();
  }
  // A new task could take a deleted one's id before these are stored.
  for (Waiting& waiting : waiting_) {
    if (!tasks_->key_of(waiting.report.task_id)) {
      waiting.report.task_id.clear();
    }
  }
}

Async<json::object> Telemetry::query(CompiledQuery compiled) {
  flush();
  co_return co_await brain_->read([&](brain::Database& reader) { return run_query(reader, compiled); });
}

std::string Telemetry::scrape(const std::vector<Reading>& readings) {
  flush();
  return metrics_.render(readings);
}

std::optional<Time> Telemetry::next_expiry() {
  const auto oldest = table().oldest();
  return oldest ? std::optional<Time>(*oldest + settings_.retention) : std::nullopt;
}

void Telemetry::drop_expired() {
  table().drop_through(clock_.now() - settings_.retention);
}

}  // namespace engine::observability
