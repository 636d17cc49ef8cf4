#include "observability/raven.hpp"

#include <fmt/format.h>

#include "brain/transaction.hpp"
#include "observability/run_query.hpp"

namespace engine {
namespace {

using namespace std::chrono_literals;

constexpr Duration max_wait = 200ms;
constexpr std::size_t full_batch = 64;

/// Waiting for a person does not count.
bool is_slow_tool(const Report& report, Duration threshold) {
  const auto time = [&](std::string_view name) {
    return Duration(integer_at(report.fields, name).value_or(0));
  };
  return report.kind == "tool_call" && time("duration_ms") - time("waited_ms") >= threshold;
}

}  // namespace

Raven::Raven(const Executor& executor, const Clock& clock, const Redactor& redactor, RavenSettings settings)
    : clock_(clock),
      redactor_(redactor),
      settings_(settings),
      next_flush_(executor),
      tap_(std::bind_front(&Raven::note_logged, this)) {}

void Raven::open(Wiring wiring) {
  wiring_.emplace(std::move(wiring));
  flush();
}

void Raven::close() {
  flush();
  wiring_.reset();
}

void Raven::report(Report report) {
  if (is_slow_tool(report, settings_.slow_tool)) {
    this->report({"slow_tool", log::Level::warning, report.task_id, report.fields});
  }
  log_.report(report);
  enqueue(std::move(report));
}

void Raven::note_logged(log::Level level, std::string_view logger, std::string_view message,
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
  // Nobody who logs promises to keep free text out of these two.
  report.fields.erase("reason");
  report.fields.erase("tool");
  report.fields["message"] = text;
  report.fields["logger"] = logger;
  if (!context.request_id.empty()) {
    report.fields["request_id"] = context.request_id;
  }
  enqueue(std::move(report));
}

void Raven::enqueue(Report report) {
  // Whoever sees a turn end, or something go wrong, may look at the brain next.
  const bool is_urgent =
      report.kind == "turn_ended" || report.level >= log::Level::warning || waiting_.size() + 1 == full_batch;
  if (wiring_ && (is_urgent || waiting_.empty())) {
    next_flush_.set(is_urgent ? 0ms : max_wait, [this] { flush(); });
  }
  waiting_.push_back({clock_.now(), std::move(report)});
}

void Raven::flush() {
  if (!wiring_ || waiting_.empty()) {
    return;
  }
  next_flush_.cancel();
  std::vector<raven::StoredEvent> events;
  for (const auto& [at, report] : std::exchange(waiting_, {})) {
    metrics_.count(events.emplace_back(raven::to_stored_event(at, report, redactor_)));
  }
  if (settings_.retention > Duration::zero()) {
    store(std::move(events));
  }
  wiring_->on_activity();
}

void Raven::store(std::vector<raven::StoredEvent> events) try {
  Transaction transaction(wiring_->brain.database());
  for (raven::StoredEvent& event : events) {
    const auto task = event.task_id.empty() ? std::nullopt : wiring_->find_task(event.task_id);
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
} catch (const StorageError& cause) {
  log::warning("raven", "events could not be stored", {.extra = {{"cause", cause.what()}}});
}

void Raven::drop_messages() {
  no_messages_until_ = clock_.now() + 1h;
  // A new task could take a deleted one's id before these are stored.
  for (Waiting& waiting : waiting_) {
    if (!wiring_->find_task(waiting.report.task_id)) {
      waiting.report.task_id.clear();
    }
  }
}

Async<Result<json::object>> Raven::query(json::value request) {
  const auto compiled = raven::compile_query(request);
  if (!compiled) {
    co_return std::unexpected(compiled.error());
  }
  flush();
  co_return co_await wiring_->brain.read(
      [&](Database& reader) { return raven::run_query(reader, *compiled); });
}

std::string Raven::scrape(const std::vector<raven::Reading>& readings) {
  flush();
  return metrics_.render(readings);
}

std::optional<Time> Raven::next_expiry() {
  const auto oldest = table().oldest();
  return oldest ? std::optional<Time>(*oldest + settings_.retention) : std::nullopt;
}

void Raven::drop_expired() {
  table().drop_through(clock_.now() - settings_.retention);
}

}  // namespace engine
