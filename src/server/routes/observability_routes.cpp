#include "server/routes/observability_routes.hpp"

#include "llm/usage_report.hpp"
#include "server/redacted_response.hpp"

namespace engine {
namespace {

Async<Result<Response>> query_events(Raven& raven, const Redactor& redactor, Request& request) {
  auto body = co_await request.json_body();
  auto page = body ? co_await raven.query(std::move(*body)) : std::unexpected(body.error());
  if (!page) {
    co_return std::unexpected(page.error());
  }
  co_return redacted_response(std::move(*page), redactor);
}

Async<Result<Response>> get_usage(Brain& brain, const Redactor& redactor, Request& request) {
  const auto limit = request.integer_parameter("limit", 1, 10'000);
  if (!limit) {
    co_return std::unexpected(limit.error());
  }
  UsageRequest wanted{request.parameter("task_id"), request.parameter("from"), request.parameter("to")};
  wanted.max_tasks = limit->value_or(wanted.max_tasks);
  auto report = co_await brain.read([&](Database& reader) { return usage_report(reader, wanted); });
  if (!report) {
    co_return std::unexpected(report.error());
  }
  co_return redacted_response(std::move(*report), redactor);
}

Async<Result<Response>> get_metrics(const TakeReadings& take_readings, Raven& raven, Request& /*request*/) {
  co_return Response{.headers = {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}},
                     .body = raven.scrape(take_readings())};
}

Async<Result<Response>> counted(const Handler& handler, std::string_view method, std::string_view path,
                                raven::Metrics& metrics, Request& request) {
  try {
    auto response = co_await handler(request);
    metrics.count_request(method, path, response ? response->status : http_status_of(response.error().code));
    co_return response;
  } catch (const std::exception& fault) {
    const bool is_storage = dynamic_cast<const StorageError*>(&fault) != nullptr;
    metrics.count_request(method, path,
                          http_status_of(is_storage ? ErrorCode::unavailable : ErrorCode::internal));
    throw;
  }
}

}  // namespace

void add_observability_routes(Routes& routes, Raven& raven, Brain& brain, const Redactor& redactor,
                              TakeReadings take_readings) {
  routes.push_back({"POST", "/observability/query", with(query_events, raven, redactor)});
  routes.push_back({"GET", "/usage", with(get_usage, brain, redactor)});
  routes.push_back({"GET", "/metrics", with(std::bind_front(get_metrics, std::move(take_readings)), raven)});
}

void count_requests(Routes& routes, raven::Metrics& metrics) {
  for (Route& route : routes) {
    route.handler =
        with(std::bind_front(counted, std::move(route.handler), route.method, route.path), metrics);
  }
}

}  // namespace engine
