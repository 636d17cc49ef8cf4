#include "server/routes/observability_routes.hpp"

#include "llm/usage_report.hpp"
#include "server/redacted_response.hpp"

namespace engine::server {
namespace {

Async<Result<Response>> query_events(observability::Telemetry& telemetry, const security::Redactor& redactor,
                                     Request& request) {
  auto body = co_await request.json_body();
  auto page = CO_TRY(body ? co_await telemetry.query(std::move(*body)) : std::unexpected(body.error()));
  co_return redacted_response(std::move(page), redactor);
}

Async<Result<Response>> get_usage(brain::Brain& brain, const security::Redactor& redactor, Request& request) {
  const auto limit = CO_TRY(request.integer_parameter("limit", 1, 10'000));
  llm::UsageRequest wanted{request.parameter("task_id"), request.parameter("from"), request.parameter("to")};
  wanted.max_tasks = limit.value_or(wanted.max_tasks);
  auto report =
      co_await brain.read([&](brain::Database& reader) { return llm::usage_report(reader, wanted); });
  if (!report) {
    co_return std::unexpected(report.error());
  }
  co_return redacted_response(std::move(*report), redactor);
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
