#pragma once

#include <map>
#include <memory>
#include <optional>

#include "base/task_group.hpp"
#include "net/http_client.hpp"
#include "types/event_sink.hpp"
#include "webhooks/store.hpp"

namespace engine::webhooks {

/// What webhooks use of the rest of the Engine. All of it must outlive them.
struct Services {
  Executor executor;
  const Clock& clock;
  net::HttpClient& http;
  EventSink& sink;
  /// Where a delivery may go.
  std::shared_ptr<const net::AddressPolicy> addresses;
};

/// How long to wait after a failed attempt. It grows with the event's age and not with the number of
/// attempts, so that restarts, each of which tries at once, do not put the next one off.
Duration retry_delay(Duration age, std::optional<Duration> retry_after = std::nullopt);

/// Works through one webhook's outbox. Each webhook has its own, so no receiver waits for another. It sets no
/// timer while nothing waits.
class Sender : public std::enable_shared_from_this<Sender> {
 public:
  /// Without `secret` it sends nothing, and only keeps the outbox within its limit.
  Sender(const Services& services, Store& store, Webhook webhook, std::optional<std::string> secret);

  [[nodiscard]] const Webhook& webhook() const { return webhook_; }
  [[nodiscard]] bool is_locked() const { return !secret_; }

  /// Has it look at the outbox on a later round of the loop, when the caller's commit is over.
  void wake();
  /// Whether it has work that began, or is due, within `patience` of its last new event or success.
  [[nodiscard]] bool is_busy(Duration patience) const;
  /// Sends what is due, until `stop`. Then it sends no more.
  Async<> finish(std::stop_token stop);
  /// Stops sending, also in later runs, and begins to give up all that waits.
  void disable();
  /// Gives up some of what waits. Returns whether there was any.
  bool give_up_some();

 private:
  void stop();
  void dispatch_after(Duration delay);
  void dispatch();
  bool trim();
  void start_due_attempts();
  static Async<> attempt(std::shared_ptr<Sender> self, Delivery delivery);
  [[nodiscard]] net::HttpRequest request_for(const Delivery& delivery) const;
  void record(const Delivery& delivery, const net::HttpResult<net::HttpStream>& response);
  void record_failure(const Delivery& delivery, const std::string& error,
                      std::optional<Duration> retry_after);
  void record_gone(const Delivery& delivery);
  void report_given_up(const Delivery& delivery, std::string_view reason) const;

  const Services& services_;
  Store& store_;
  Webhook webhook_;
  std::optional<std::string> secret_;
  TaskGroup attempts_;
  Alarm next_dispatch_;
  /// When each attempt under way began, by its delivery's key.
  std::map<std::int64_t, Time> under_way_;
  /// When the first delivery is due that is not under way.
  std::optional<Time> next_due_;
  Time last_progress_;
  bool is_starting_ = true;
  bool has_grown_ = false;
  bool is_failing_ = false;
};

}  // namespace engine::webhooks
