#include "server/routes/health_route.hpp"

#include <chrono>

namespace engine::server {
namespace {

using std::chrono::steady_clock;

Async<Result<Response>> health(steady_clock::time_point started, const service::Status& status,
                               Request& /*request*/) {
  const std::chrono::duration<double> uptime = steady_clock::now() - started;
  co_return json_response(
      {{"status", "ok"}, {"uptime_seconds", uptime.count()}, {"subsystems", status.subsystems()}});
}

}  // namespace

void add_health_route(Routes& routes, const service::Status& status) {
  routes.push_back({.method = "GET",
                    .path = "/health",
                    .handler = std::bind_front(health, steady_clock::now(), std::cref(status)),
                    .needs_key = false});
}

}  // namespace engine::server
