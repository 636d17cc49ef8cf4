#include "webhooks/sender.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "brain/transaction.hpp"
#include "webhooks/signature.hpp"

namespace engine::webhooks {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_under_way = 4;
constexpr std::int64_t max_pending = 10'000;
constexpr std::size_t max_reply_bytes = 64U << 10U;
constexpr int status_gone = 410;
constexpr Duration attempt_timeout = 15s;
constexpr Duration max_retry_delay = 1h;
constexpr Duration pause_after_storage_error = 30s;

// A delivery is given up only when both have passed, since an Engine may have slept through all of that time.
constexpr Duration min_age_to_give_up = 72h;
constexpr std::int64_t min_attempts_to_give_up = 30;

std::optional<Duration> retry_after_in(const net::HttpHeaders& headers) {
  return parse_integer(trim(net::header_value(headers, "retry-after"))).transform([](std::int64_t seconds) {
    return Duration(std::chrono::seconds(std::clamp<std::int64_t>(seconds, 0, max_retry_delay / 1s)));
  });
}

std::string describe_status(int status) {
  const bool is_redirect = status / 100 == 3;
  return fmt::format("the receiver answered {}{}", status,
                     is_redirect ? ", and redirects are not followed" : "");
}

void log_storage_error(const brain::StorageError& cause) {
  log::warning("webhooks", "the outbox could not be updated", {.extra = {{"cause", cause.what()}}});
}

}  // namespace

Duration retry_delay(Duration age, std::optional<Duration> retry_after) {
  const Duration grown = 1s + std::max(age, Duration::zero()) / 2;
  return std::min(std::max(grown, retry_after.value_or(grown)), max_retry_delay);
}

Sender::Sender(const Services& services, Store& store, Webhook webhook, std::optional<std::string> secret)
    : services_(services),
      store_(store),
      webhook_(std::move(webhook)),
      secret_(std::move(secret)),
      attempts_(services.executor),
      next_dispatch_(services.executor) {}

void Sender::wake() {
  has_grown_ = true;
  last_progress_ = services_.clock.now();
  next_due_ = last_progress_;
  dispatch_after(0ms);
}

bool Sender::is_busy(Duration patience) const {
  const Time deadline = last_progress_ + patience;
  const auto began_in_time = [&](const auto& attempt) { return attempt.second <= deadline; };
  const bool is_due_in_time = next_due_ && std::max(*next_due_, services_.clock.now()) <= deadline;
  return is_due_in_time || std::ranges::any_of(under_way_, began_in_time);
}

Async<> Sender::finish(std::stop_token stop) {
  dispatch();
  co_await attempts_.join(std::move(stop));
  this->stop();
}

void Sender::disable() {
  brain::Transaction transaction(store_.database(), brain::Durability::synced);
  store_.disable(webhook_.key);
  give_up_some();
  transaction.commit();
  webhook_.is_disabled = true;
  stop();
  dispatch_after(0ms);
}

bool Sender::give_up_some() {
  brain::Transaction transaction(store_.database());
  const bool were_any = store_.give_up_some(webhook_.key);
  transaction.commit();
  return were_any;
}

void Sender::stop() {
  attempts_.cancel();
  next_dispatch_.cancel();
  under_way_.clear();
  next_due_.reset();
}

void Sender::dispatch_after(Duration delay) {
  next_dispatch_.set(delay, [this] { dispatch(); });
}

void Sender::dispatch() try {
  if (webhook_.is_disabled || attempts_.is_cancelled()) {
    next_due_.reset();
    if (webhook_.is_disabled && give_up_some()) {
      dispatch_after(0ms);
    }
    return;
  }
  // An Engine that sleeps when it is idle may be gone again before a retry is due, so a start tries them all.
  is_starting_ = is_starting_ && store_.bring_forward(webhook_.key, services_.clock.now());
  has_grown_ = has_grown_ && trim();
  if (is_starting_ || has_grown_) {
    dispatch_after(0ms);
  } else {
    start_due_attempts();
  }
} catch (const brain::StorageError& cause) {
  log_storage_error(cause);
  dispatch_after(pause_after_storage_error);
}

/// Gives up some of the deliveries for which there is no room. Returns whether there were any.
bool Sender::trim() {
  const std::vector<Delivery> excess = store_.beyond(webhook_.key, max_pending);
  if (excess.empty()) {
    return false;
  }
  brain::Transaction transaction(store_.database());
  for (const Delivery& delivery : excess) {
    store_.give_up(delivery);
  }
  transaction.commit();
  for (const Delivery& delivery : excess) {
    report_given_up(delivery, "outbox_full");
  }
  return true;
}

void Sender::start_due_attempts() {
  next_due_.reset();
  next_dispatch_.cancel();
  if (is_locked()) {
    return;
  }
  const Time now = services_.clock.now();
  for (Delivery& delivery : store_.next(webhook_.key, max_under_way + 1)) {
    if (under_way_.contains(delivery.key)) {
      continue;
    }
    if (delivery.due_at > now || under_way_.size() == max_under_way) {
      next_due_ = delivery.due_at;
      break;
    }
    under_way_[delivery.key] = now;
    attempts_.spawn(attempt(shared_from_this(), std::move(delivery)));
  }
  // If it is due already, it waits for an attempt to end.
  if (next_due_ > now) {
    dispatch_after(std::chrono::ceil<Duration>(next_due_.value() - now));
  }
}

Async<> Sender::attempt(std::shared_ptr<Sender> self, Delivery delivery) {
  const std::stop_token stop = self->attempts_.token();
  auto response = co_await self->services_.http.open(self->request_for(delivery), stop);
  if (stop.stop_requested()) {
    co_return;
  }
  bool is_recorded = true;
  try {
    self->record(delivery, response);
  } catch (const brain::StorageError& cause) {
    log_storage_error(cause);
    is_recorded = false;
  }
  // The body does not matter. Reading it lets the receiver finish writing, and the connection be used again.
  if (response) {
    std::ignore = co_await response->read_all(max_reply_bytes);
  }
  // The delivery is still due, and would otherwise be sent again and again.
  if (!is_recorded) {
    co_await sleep_for(pause_after_storage_error, stop);
  }
  self->under_way_.erase(delivery.key);
  self->dispatch();
}

net::HttpRequest Sender::request_for(const Delivery& delivery) const {
  net::HttpHeaders headers =
      signed_headers(secret_.value(), delivery.id, delivery.body, services_.clock.now());
  headers.push_back({"Content-Type", "application/json"});
  return {.method = "POST",
          .url = webhook_.url,
          .headers = std::move(headers),
          .body = delivery.body,
          .total_timeout = attempt_timeout,
          .policy = services_.addresses};
}

void Sender::record(const Delivery& delivery, const net::HttpResult<net::HttpStream>& response) {
  if (!response) {
    record_failure(delivery, response.error().message, std::nullopt);
  } else if (response->status() == status_gone) {
    record_gone(delivery);
  } else if (response->status() / 100 != 2) {
    record_failure(delivery, describe_status(response->status()), retry_after_in(response->headers()));
  } else {
    const Time now = services_.clock.now();
    brain::Transaction transaction(store_.database());
    store_.note_delivered(delivery, now);
    transaction.commit();
    last_progress_ = now;
    is_failing_ = false;
  }
}

void Sender::record_failure(const Delivery& delivery, const std::string& error,
                            std::optional<Duration> retry_after) {
  const Time now = services_.clock.now();
  const auto age = std::chrono::floor<Duration>(now - delivery.created_at);
  const bool is_hopeless = age >= min_age_to_give_up && delivery.attempts + 1 >= min_attempts_to_give_up;

  brain::Transaction transaction(store_.database());
  store_.note_failure(delivery, error, now + retry_delay(age, retry_after));
  const bool is_given_up = is_hopeless && store_.give_up(delivery);
  transaction.commit();

  if (!std::exchange(is_failing_, true)) {
    services_.sink.report({.kind = "webhook_failing",
                           .level = log::Level::warning,
                           .fields = {{"id", webhook_.id}, {"message", error}}});
  }
  if (is_given_up) {
    report_given_up(delivery, "too_old");
  }
}

void Sender::record_gone(const Delivery& delivery) {
  store_.note_failure(delivery, describe_status(status_gone), delivery.due_at);
  const std::int64_t given_up = store_.progress_of(webhook_.key).pending;
  disable();
  services_.sink.report({.kind = "webhook_disabled",
                         .level = log::Level::warning,
                         .fields = {{"id", webhook_.id}, {"given_up", given_up}}});
}

void Sender::report_given_up(const Delivery& delivery, std::string_view reason) const {
  const json::object body = parse_stored_json(delivery.body).as_object();
  const std::string message = fmt::format("{} of {} was not delivered ({})", string_at(body, "type"),
                                          string_at(body, "timestamp"), delivery.id);
  services_.sink.report({.kind = "webhook_given_up",
                         .level = log::Level::error,
                         .task_id = std::string(string_at(object_at(body, "data"), "task_id")),
                         .fields = {{"id", webhook_.id}, {"reason", reason}, {"message", message}}});
}

}  // namespace engine::webhooks
