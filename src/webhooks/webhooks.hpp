#pragma once

// webhooks/ exists to tell a product's backend what has happened, so that it need not poll an Engine that
// should sleep. An event is written to an outbox in its own commit, and posted from there until the receiver
// takes it.

#include <memory>
#include <string>
#include <vector>

#include "net/address_policy.hpp"
#include "security/fernet.hpp"
#include "security/secrets.hpp"
#include "webhooks/payloads.hpp"
#include "webhooks/sender.hpp"

namespace engine::webhooks {

BOOST_DEFINE_ENUM_CLASS(WebhookStatus, active, failing, disabled, locked)

/// A webhook as clients see it, without its secret.
struct WebhookInfo {
  std::string id;
  std::string url;
  std::vector<std::string> events;
  Time created_at;
  WebhookStatus status = WebhookStatus::active;
  Progress progress;
};

struct NewWebhook {
  std::string id;
  std::string secret;
};

/// A backend is usually at a private address, so those are allowed. Link-local and reserved ones must be
/// listed.
std::shared_ptr<const net::AddressPolicy> receiver_addresses(net::HostList allowed_hosts);

/// The normal form of a receiver's URL. A host's name is judged only when it is resolved, at each attempt.
Result<std::string> read_receiver_url(std::string_view given, const net::AddressPolicy& addresses);

/// Each of the given types of event once, in their usual order. `Webhooks::add` takes the result.
Result<std::vector<std::string>> known_types(const std::vector<std::string>& given);

/// Any member but those for jobs may throw StorageError.
class Webhooks : public Announcer {
 public:
  /// Reads the stored webhooks, has `masked` hold their secrets, and encrypts those with the newest key.
  Webhooks(Services services, brain::Database& database, security::Fernet fernet, security::Secrets& masked);

  /// Begins to send, and announces the jobs that ended with the last process. Call it before any job starts.
  void start();
  /// Sends what is due, until `stop`. The rest waits for the next start, and the log says so.
  Async<> shut_down(std::stop_token stop);
  /// Whether deliveries are a reason not to leave, for an Engine that leaves after `idle_time`.
  [[nodiscard]] bool is_busy(Duration idle_time) const;

  /// `events` is empty for every type.
  Result<NewWebhook> add(std::string_view url, const std::vector<std::string>& events);
  Async<Result<>> remove(std::string id);
  /// Oldest first, as are the deliveries.
  std::vector<WebhookInfo> list();
  Result<std::vector<Delivery>> deliveries_of(std::string_view id, std::int64_t limit);
  std::int64_t count_pending() { return store_.count_pending(); }

  void events_stored(std::string_view task_id, std::span<const Envelope> events) override;
  void connection_expired(std::string_view ref_id, std::string_view server_name) override;
  void job_started(std::string_view task_id, std::string_view job_id) override;
  void job_ended(const EndedJob& job) override;

 private:
  void attach(Webhook webhook, std::optional<std::string> secret);
  [[nodiscard]] Result<std::shared_ptr<Sender>> sender_of(std::string_view id) const;
  void enqueue(const Payload& payload, Time at);

  Services services_;
  Store store_;
  security::Fernet fernet_;
  security::Secrets& masked_;
  std::vector<std::shared_ptr<Sender>> senders_;
};

}  // namespace engine::webhooks
