#pragma once

#include <optional>
#include <string>
#include <vector>

#include "brain/database.hpp"

namespace engine::webhooks {

struct Webhook {
  std::int64_t key = 0;
  std::string id;
  std::string url;
  /// Empty for every type.
  std::vector<std::string> events;
  std::string sealed_secret;
  Time created_at;
  bool is_disabled = false;
};

/// How a webhook's deliveries have gone.
struct Progress {
  std::int64_t pending = 0;
  std::int64_t delivered = 0;
  std::int64_t given_up = 0;
  std::optional<Time> last_delivered_at;
  /// Empty unless the last attempt failed.
  std::optional<std::string> last_error;
};

/// One event for one webhook, for as long as it waits.
struct Delivery {
  std::int64_t key = 0;
  std::int64_t webhook = 0;
  /// The event's, so it is the same in each attempt and for each webhook.
  std::string id;
  std::string body;
  Time created_at;
  Time due_at;
  std::int64_t attempts = 0;
  std::optional<std::string> last_error;
};

struct RunningJob {
  std::string job_id;
  std::string task_id;
};

/// The webhooks, their outbox, and the jobs whose end has yet to be announced. The caller opens the
/// transaction.
class Store {
 public:
  explicit Store(brain::Database& database) : database_(database) {}

  [[nodiscard]] brain::Database& database() const { return database_; }

  /// Oldest first.
  std::vector<Webhook> webhooks();
  /// Returns the new key.
  std::int64_t add(const Webhook& webhook);
  void reseal(const Webhook& webhook);
  void remove(std::int64_t webhook);
  void disable(std::int64_t webhook);
  Progress progress_of(std::int64_t webhook);

  void enqueue(std::int64_t webhook, std::string_view id, std::string_view body, Time now);
  std::vector<Delivery> oldest(std::int64_t webhook, std::int64_t limit);
  /// Those that are due first, whether or not that time has come.
  std::vector<Delivery> next(std::int64_t webhook, std::int64_t limit);
  /// Some of those that are older than the newest `kept`.
  std::vector<Delivery> beyond(std::int64_t webhook, std::int64_t kept);
  /// Makes some of the deliveries due that are not yet. Returns whether there were any.
  bool bring_forward(std::int64_t webhook, Time now);
  std::int64_t count_pending();

  void note_delivered(const Delivery& delivery, Time now);
  void note_failure(const Delivery& delivery, std::string_view error, Time retry_at);
  /// False if it had gone already.
  bool give_up(const Delivery& delivery);
  /// Returns whether there were any.
  bool give_up_some(std::int64_t webhook);

  void add_job(std::string_view job_id, std::string_view task_id);
  void remove_job(std::string_view job_id);
  std::vector<RunningJob> jobs();

 private:
  std::vector<Delivery> select(std::string_view condition, brain::SqlValues values);
  bool erase(const Delivery& delivery);

  brain::Database& database_;
};

}  // namespace engine::webhooks
