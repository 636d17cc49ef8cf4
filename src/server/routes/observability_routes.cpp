#include "llm/usage_report.hpp"
#include "observability/telemetry.hpp"
#include "server/redacted_response.hpp"
#include "server/routes/routes.hpp"
#include "service/status.hpp"

namespace engine::server {
namespace {

using std::chrono::steady_clock;

Async<Result<Response>> health(steady_clock::time_point started, const service::Status& status,
                               Request& /*request*/) {
  const std::chrono::duration<double> uptime = steady_clock::now() - started;
  co_return json_response(
      {{"status", "ok"}, {"uptime_seconds", uptime.count()}, {"subsystems", status.subsystems()}});
}

Async<Result<Response>> query_events(observability::Telemetry& telemetry, const security::Redactor& redactor,
                                     Request& request) {
  observability::CompiledQuery query = CO_TRY(co_await request.read_body(observability::compile_query));
  json::object page = co_await telemetry.query(std::move(query));
  co_return redacted_response(std::move(page), redactor);
}

Async<Result<Response>> get_usage(brain::Brain& brain, const security::Redactor& redactor, Request& request) {
  const auto limit = CO_TRY(request.integer_parameter("limit", 1, 10'000));
  llm::UsageRequest wanted{request.parameter("task_id"), request.parameter("from"), request.parameter("to")};
  wanted.max_tasks = limit.value_or(wanted.max_tasks);
  auto report =
      co_await brain.read([&](brain::Database& reader) { return llm::usage_report(reader, wanted); });
  json::object body = CO_TRY(std::move(report));
  co_return redacted_response(std::move(body), redactor);
}

Async<Result<Response>> get_metrics(const service::Status& status, observability::Telemetry& telemetry,
                                    Request& /*request*/) {
  co_return Response{.headers = {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}},
                     .body = telemetry.scrape(status.readings())};
}

Async<Result<Response>> counted(const Handler& handler, std::string_view method, std::string_view path,
                                observability::Metrics& metrics, Request& request) {
  try {
    auto response = co_await handler(request);
    metrics.count_request(method, path, response ? response->status : http_status_of(response.error().code));
    co_return response;
  } catch (const std::exception& fault) {
    const bool is_storage = dynamic_cast<const brain::StorageError*>(&fault) != nullptr;
    metrics.count_request(method, path,
                          http_status_of(is_storage ? ErrorCode::unavailable : ErrorCode::internal));
    throw;
  }
}

}  // namespace

void add_health_route(Routes& routes, const service::Status& status) {
  routes.push_back({.method = "GET",
                    .path = "/health",
                    .handler = std::bind_front(health, steady_clock::now(), std::cref(status)),
                    .needs_key = false});
}

void add_observability_routes(Routes& routes, observability::Telemetry& telemetry, brain::Brain& brain,
                              const security::Redactor& redactor, const service::Status& status) {
  routes.push_back({"POST", "/observability/query", with(query_events, telemetry, redactor)});
  routes.push_back({"GET", "/usage", with(get_usage, brain, redactor)});
  routes.push_back({"GET", "/metrics", with(get_metrics, status, telemetry)});
}

void count_requests(Routes& routes, observability::Metrics& metrics) {
  for (Route& route : routes) {
    route.handler =
        with(std::bind_front(counted, std::move(route.handler), route.method, route.path), metrics);
  }
}

}  // namespace engine::server
