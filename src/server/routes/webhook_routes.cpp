#include "base/fields.hpp"
#include "server/routes/routes.hpp"
#include "webhooks/webhooks.hpp"

namespace engine::server {
namespace {

constexpr std::int64_t default_delivery_page = 100;
constexpr std::int64_t max_delivery_page = 1000;

json::object describe(const webhooks::WebhookInfo& webhook) {
  const webhooks::Progress& progress = webhook.progress;
  return {{"id", webhook.id},
          {"url", webhook.url},
          {"events", json::value_from(webhook.events)},
          {"created_at", to_iso(webhook.created_at)},
          {"status", name_of(webhook.status)},
          {"pending", progress.pending},
          {"delivered", progress.delivered},
          {"given_up", progress.given_up},
          {"last_delivered_at", or_null(progress.last_delivered_at.transform(to_iso))},
          {"last_error", or_null(progress.last_error)}};
}

json::object describe(const webhooks::Delivery& delivery) {
  return {{"id", delivery.id},
          {"payload", parse_stored_json(delivery.body)},
          {"attempts", delivery.attempts},
          {"next_attempt_at", to_iso(delivery.due_at)},
          {"last_error", or_null(delivery.last_error)}};
}

Async<Result<Response>> list_webhooks(webhooks::Webhooks& webhooks, Request& /*request*/) {
  json::array listed;
  for (const webhooks::WebhookInfo& webhook : webhooks.list()) {
    listed.push_back(describe(webhook));
  }
  co_return json_response(std::move(listed));
}

Async<Result<Response>> add_webhook(webhooks::Webhooks& webhooks, Request& request) {
  const auto read = [](const json::value& body) -> Result<std::pair<std::string, std::vector<std::string>>> {
    Fields fields(body);
    std::string url = fields.required_string("url");
    const auto events = fields.strings("events");
    if (events && events->empty()) {
      fields.reject("events", "must not be empty: leave it out to get every type");
    }
    TRY(fields.check());
    auto types = TRY(webhooks::known_types(events.value_or(std::vector<std::string>())));
    return std::pair(std::move(url), std::move(types));
  };
  const auto [url, types] = CO_TRY(co_await request.read_body(read));
  const webhooks::NewWebhook made = CO_TRY(webhooks.add(url, types));
  co_return json_response({{"id", made.id}, {"secret", made.secret}});
}

Async<Result<Response>> delete_webhook(webhooks::Webhooks& webhooks, Request& request) {
  const std::string& id = request.parameters.at("id");
  CO_TRY(co_await webhooks.remove(id));
  co_return json_response({{"status", "deleted"}, {"id", id}});
}

Async<Result<Response>> list_deliveries(webhooks::Webhooks& webhooks, Request& request) {
  const auto limit = CO_TRY(request.integer_parameter("limit", 1, max_delivery_page));
  const auto deliveries =
      CO_TRY(webhooks.deliveries_of(request.parameters.at("id"), limit.value_or(default_delivery_page)));
  json::array listed;
  for (const webhooks::Delivery& delivery : deliveries) {
    listed.push_back(describe(delivery));
  }
  co_return json_response(std::move(listed));
}

}  // namespace

void add_webhook_routes(Routes& routes, webhooks::Webhooks& webhooks) {
  routes.push_back({"GET", "/webhooks", with(list_webhooks, webhooks)});
  routes.push_back({"POST", "/webhooks", with(add_webhook, webhooks)});
  routes.push_back({"DELETE", "/webhooks/{id}", with(delete_webhook, webhooks)});
  routes.push_back({"GET", "/webhooks/{id}/deliveries", with(list_deliveries, webhooks)});
}

}  // namespace engine::server
