#include "webhooks/store.hpp"

#include <algorithm>

#include "base/json.hpp"

namespace engine::webhooks {
namespace {

/// Each of the webhooks can change so many rows in the same round of the event loop without holding it up.
constexpr std::int64_t rows_per_slice = 50;

std::optional<std::string> optional_text(const brain::Rows& row, int column) {
  return row.is_null(column) ? std::nullopt : std::optional(row.text(column));
}

}  // namespace

std::vector<Webhook> Store::webhooks() {
  std::vector<Webhook> found;
  for (brain::Rows rows = database_.query(
           "SELECT key, id, url, events, sealed, created_at, disabled FROM webhooks ORDER BY key");
       rows.next();) {
    found.push_back({.key = rows.integer(0),
                     .id = rows.text(1),
                     .url = rows.text(2),
                     .events = json::value_to<std::vector<std::string>>(parse_stored_json(rows.view(3))),
                     .sealed_secret = rows.text(4),
                     .created_at = rows.time(5),
                     .is_disabled = rows.integer(6) != 0});
  }
  return found;
}

std::int64_t Store::add(const Webhook& webhook) {
  return database_.insert("INSERT INTO webhooks (id, url, events, sealed, created_at) VALUES (?, ?, ?, ?, ?)",
                          {webhook.id, webhook.url, dump(json::value_from(webhook.events)),
                           webhook.sealed_secret, webhook.created_at});
}

void Store::reseal(const Webhook& webhook) {
  database_.execute("UPDATE webhooks SET sealed = ? WHERE key = ?", {webhook.sealed_secret, webhook.key});
}

void Store::remove(std::int64_t webhook) {
  database_.execute("DELETE FROM webhooks WHERE key = ?", {webhook});
}

void Store::disable(std::int64_t webhook) {
  database_.execute("UPDATE webhooks SET disabled = TRUE WHERE key = ?", {webhook});
}

Progress Store::progress_of(std::int64_t webhook) {
  brain::Rows row = database_.query(
      "SELECT pending, delivered, given_up, last_delivered_at, last_error FROM webhooks WHERE key = ?",
      {webhook});
  row.next();
  return {.pending = row.integer(0),
          .delivered = row.integer(1),
          .given_up = row.integer(2),
          .last_delivered_at = row.optional_integer(3).transform(from_microseconds),
          .last_error = optional_text(row, 4)};
}

void Store::enqueue(std::int64_t webhook, std::string_view id, std::string_view body, Time now) {
  database_.execute(
      "INSERT INTO webhook_deliveries (webhook, id, body, created_at, due_at) VALUES (?, ?, ?, ?, ?)",
      {webhook, id, body, now, now});
}

std::vector<Delivery> Store::oldest(std::int64_t webhook, std::int64_t limit) {
  return select("webhook = ? ORDER BY key LIMIT ?", {webhook, limit});
}

std::vector<Delivery> Store::next(std::int64_t webhook, std::int64_t limit) {
  return select("webhook = ? ORDER BY due_at, key LIMIT ?", {webhook, limit});
}

std::vector<Delivery> Store::beyond(std::int64_t webhook, std::int64_t kept) {
  return oldest(webhook, std::clamp<std::int64_t>(progress_of(webhook).pending - kept, 0, rows_per_slice));
}

bool Store::bring_forward(std::int64_t webhook, Time now) {
  return database_.execute(
             "UPDATE webhook_deliveries SET due_at = min(created_at, ?1) WHERE key IN "
             "(SELECT key FROM webhook_deliveries WHERE webhook = ?2 AND due_at > ?1 LIMIT ?3)",
             {now, webhook, rows_per_slice}) > 0;
}

std::int64_t Store::count_pending() {
  return database_.query_integer("SELECT sum(pending) FROM webhooks").value_or(0);
}

void Store::note_delivered(const Delivery& delivery, Time now) {
  database_.execute(
      "UPDATE webhooks SET delivered = delivered + ?, last_delivered_at = ?, last_error = NULL WHERE key = ?",
      {erase(delivery), now, delivery.webhook});
}

void Store::note_failure(const Delivery& delivery, std::string_view error, Time retry_at) {
  database_.execute(
      "UPDATE webhook_deliveries SET attempts = attempts + 1, last_error = ?, due_at = ? WHERE key = ?",
      {error, retry_at, delivery.key});
  database_.execute("UPDATE webhooks SET last_error = ? WHERE key = ?", {error, delivery.webhook});
}

bool Store::give_up(const Delivery& delivery) {
  const bool was_there = erase(delivery);
  database_.execute("UPDATE webhooks SET given_up = given_up + ? WHERE key = ?",
                    {was_there, delivery.webhook});
  return was_there;
}

bool Store::give_up_some(std::int64_t webhook) {
  const int count = database_.execute(
      "DELETE FROM webhook_deliveries WHERE key IN (SELECT key FROM webhook_deliveries WHERE webhook = ? "
      "LIMIT ?)",
      {webhook, rows_per_slice});
  if (count > 0) {
    database_.execute("UPDATE webhooks SET given_up = given_up + ? WHERE key = ?", {count, webhook});
  }
  return count > 0;
}

void Store::add_job(std::string_view job_id, std::string_view task_id) {
  database_.execute("INSERT OR REPLACE INTO webhook_jobs VALUES (?, ?)", {job_id, task_id});
}

void Store::remove_job(std::string_view job_id) {
  database_.execute("DELETE FROM webhook_jobs WHERE job_id = ?", {job_id});
}

std::vector<RunningJob> Store::jobs() {
  std::vector<RunningJob> found;
  for (brain::Rows rows = database_.query("SELECT job_id, task_id FROM webhook_jobs"); rows.next();) {
    found.push_back({rows.text(0), rows.text(1)});
  }
  return found;
}

std::vector<Delivery> Store::select(std::string_view condition, brain::SqlValues values) {
  const std::string sql =
      "SELECT key, webhook, id, body, created_at, due_at, attempts, last_error FROM webhook_deliveries "
      "WHERE ";
  std::vector<Delivery> found;
  for (brain::Rows rows = database_.query(sql + std::string(condition), values); rows.next();) {
    found.push_back({.key = rows.integer(0),
                     .webhook = rows.integer(1),
                     .id = rows.text(2),
                     .body = rows.text(3),
                     .created_at = rows.time(4),
                     .due_at = rows.time(5),
                     .attempts = rows.integer(6),
                     .last_error = optional_text(rows, 7)});
  }
  return found;
}

bool Store::erase(const Delivery& delivery) {
  return database_.execute("DELETE FROM webhook_deliveries WHERE key = ?", {delivery.key}) > 0;
}

}  // namespace engine::webhooks
