#include "webhooks/webhooks.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/ids.hpp"
#include "brain/transaction.hpp"
#include "net/url.hpp"
#include "webhooks/signature.hpp"

namespace engine::webhooks {
namespace {

constexpr std::size_t max_webhooks = 20;
constexpr std::size_t max_url_bytes = 2048;
/// However soon an Engine leaves, it first makes the retries that outlast a receiver's restart.
constexpr Duration min_patience = std::chrono::seconds(5);

bool wants(const Webhook& webhook, std::string_view type) {
  return !webhook.is_disabled && (webhook.events.empty() || std::ranges::count(webhook.events, type) > 0);
}

WebhookStatus status_of(const Sender& sender, const Progress& progress) {
  if (sender.webhook().is_disabled) {
    return WebhookStatus::disabled;
  }
  if (sender.is_locked()) {
    return WebhookStatus::locked;
  }
  return progress.last_error ? WebhookStatus::failing : WebhookStatus::active;
}

}  // namespace

Result<std::vector<std::string>> known_types(const std::vector<std::string>& given) {
  const auto is_known = [](const std::string& type) { return std::ranges::count(event_types, type) > 0; };
  if (!std::ranges::all_of(given, is_known)) {
    return invalid_field("events", fmt::format("may list only: {}", fmt::join(event_types, ", ")));
  }
  std::vector<std::string> types;
  for (const std::string_view type : event_types) {
    if (std::ranges::count(given, type) > 0) {
      types.emplace_back(type);
    }
  }
  return types;
}

std::shared_ptr<const net::AddressPolicy> receiver_addresses(net::HostList allowed_hosts) {
  return std::make_shared<net::AddressPolicy>(net::AddressPolicy{
      .allow_loopback = true, .allow_private = true, .allowed_hosts = std::move(allowed_hosts)});
}

Result<std::string> read_receiver_url(std::string_view given, const net::AddressPolicy& addresses) {
  const auto url = given.size() <= max_url_bytes ? net::Url::parse_web(given) : std::nullopt;
  if (!url) {
    return invalid_field(
        "url", "must be an http or https address of up to 2048 bytes, with no user name or password");
  }
  if (const auto address = net::IpAddress::parse(url->host)) {
    TRY(addresses.check(url->host, url->port, *address));
  }
  return url->text;
}

Webhooks::Webhooks(Services services, brain::Database& database, security::Fernet fernet,
                   security::Secrets& masked)
    : services_(std::move(services)), store_(database), fernet_(std::move(fernet)), masked_(masked) {
  for (Webhook& webhook : store_.webhooks()) {
    const auto secret = fernet_.decrypt(webhook.sealed_secret);
    if (secret && fernet_.has_older_keys()) {
      webhook.sealed_secret = fernet_.encrypt(*secret, services_.clock.now());
      store_.reseal(webhook);
    }
    attach(std::move(webhook), secret ? std::optional(*secret) : std::nullopt);
  }
}

void Webhooks::start() {
  for (const RunningJob& job : store_.jobs()) {
    job_ended({.task_id = job.task_id, .job_id = job.job_id, .status = "interrupted"});
  }
  for (const auto& sender : senders_) {
    if (sender->is_locked()) {
      log::warning("webhooks", "AD_ENCRYPTION_KEY does not open a webhook's secret, so its deliveries wait",
                   {.extra = {{"id", sender->webhook().id}}});
    }
    sender->wake();
  }
}

Async<> Webhooks::shut_down(std::stop_token stop) {
  // A webhook may be deleted meanwhile, so the copy keeps each sender alive.
  const auto senders = senders_;
  std::vector<Async<>> endings;
  endings.reserve(senders.size());
  for (const auto& sender : senders) {
    endings.push_back(sender->finish(stop));
  }
  co_await run_together(std::move(endings));
  if (const std::int64_t pending = senders.empty() ? 0 : count_pending(); pending > 0) {
    log::warning("webhooks", "deliveries wait for the next start", {.extra = {{"pending", pending}}});
  }
}

bool Webhooks::is_busy(Duration idle_time) const {
  const Duration patience = std::max(idle_time, min_patience);
  return std::ranges::any_of(senders_, [&](const auto& sender) { return sender->is_busy(patience); });
}

Result<NewWebhook> Webhooks::add(std::string_view url, const std::vector<std::string>& events) {
  NewWebhook made{.id = new_id("webhook"), .secret = new_secret()};
  const Time now = services_.clock.now();
  Webhook webhook{.id = made.id, .sealed_secret = fernet_.encrypt(made.secret, now), .created_at = now};
  webhook.url = TRY(read_receiver_url(url, *services_.addresses));
  webhook.events = events;
  if (masked_.found_in(url)) {
    return invalid_field("url", "holds one of the Engine's own credentials", ErrorCode::permission_denied);
  }
  if (senders_.size() >= max_webhooks) {
    return fail(ErrorCode::too_large,
                fmt::format("The Engine keeps at most {} webhooks: delete one first", max_webhooks));
  }
  brain::Transaction transaction(store_.database(), brain::Durability::synced);
  webhook.key = store_.add(webhook);
  transaction.commit();
  attach(std::move(webhook), made.secret);
  return made;
}

Async<Result<>> Webhooks::remove(std::string id) {
  const auto sender = CO_TRY(sender_of(id));
  sender->disable();
  while (sender->give_up_some()) {
    co_await yield_to_loop();
  }
  brain::Transaction transaction(store_.database(), brain::Durability::synced);
  store_.remove(sender->webhook().key);
  transaction.commit();
  std::erase(senders_, sender);
  co_return Result<>();
}

std::vector<WebhookInfo> Webhooks::list() {
  const std::vector<std::string> all_types(event_types.begin(), event_types.end());
  std::vector<WebhookInfo> listed;
  for (const auto& sender : senders_) {
    const Webhook& webhook = sender->webhook();
    const Progress progress = store_.progress_of(webhook.key);
    listed.push_back({.id = webhook.id,
                      .url = masked_.mask(webhook.url),
                      .events = webhook.events.empty() ? all_types : webhook.events,
                      .created_at = webhook.created_at,
                      .status = status_of(*sender, progress),
                      .progress = progress});
  }
  return listed;
}

Result<std::vector<Delivery>> Webhooks::deliveries_of(std::string_view id, std::int64_t limit) {
  const auto sender = TRY(sender_of(id));
  return store_.oldest(sender->webhook().key, limit);
}

void Webhooks::events_stored(std::string_view task_id, std::span<const Envelope> events) {
  if (senders_.empty()) {
    return;
  }
  for (const Envelope& envelope : events) {
    if (const auto payload = payload_of(task_id, envelope)) {
      enqueue(*payload, envelope.at);
    }
  }
}

void Webhooks::connection_expired(std::string_view ref_id, std::string_view server_name) {
  enqueue(payload_of_expired_connection(ref_id, server_name), services_.clock.now());
}

// The job is noted even if no webhook wants its end, since one may be added while it runs.
void Webhooks::job_started(std::string_view task_id, std::string_view job_id) try {
  store_.add_job(job_id, task_id);
} catch (const brain::StorageError& cause) {
  log::warning("webhooks", "a job's start could not be stored", {.extra = {{"cause", cause.what()}}});
}

void Webhooks::job_ended(const EndedJob& job) try {
  brain::Transaction transaction(store_.database());
  store_.remove_job(job.job_id);
  enqueue(payload_of(job), services_.clock.now());
  transaction.commit();
} catch (const brain::StorageError& cause) {
  log::warning("webhooks", "a job's end could not be stored, and waits for the next start",
               {.extra = {{"cause", cause.what()}}});
}

void Webhooks::attach(Webhook webhook, std::optional<std::string> secret) {
  if (secret) {
    masked_.add(*secret);
    masked_.add(key_in(*secret));
  }
  senders_.push_back(std::make_shared<Sender>(services_, store_, std::move(webhook), std::move(secret)));
}

Result<std::shared_ptr<Sender>> Webhooks::sender_of(std::string_view id) const {
  const auto found =
      std::ranges::find_if(senders_, [&](const auto& sender) { return sender->webhook().id == id; });
  if (found == senders_.end()) {
    return fail(ErrorCode::not_found, "There is no such webhook");
  }
  return *found;
}

void Webhooks::enqueue(const Payload& payload, Time at) {
  const std::string id = new_id("event");
  const std::string body =
      dump(json::object{{"type", payload.type}, {"timestamp", to_iso(at)}, {"data", payload.data}});
  for (const auto& sender : senders_) {
    if (wants(sender->webhook(), payload.type)) {
      store_.enqueue(sender->webhook().key, id, body, at);
      sender->wake();
    }
  }
}

}  // namespace engine::webhooks
