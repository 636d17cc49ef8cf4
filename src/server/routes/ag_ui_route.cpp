#include "server/ag_ui/run.hpp"
#include "server/routes/routes.hpp"
#include "server/sse_encoder.hpp"
#include "service/service.hpp"

namespace engine::server {
namespace {

Async<Result<Response>> run_agent(service::Service& service, Request& request) {
  json::value body = CO_TRY(co_await request.json_body());
  ag_ui::RunInput input = CO_TRY(ag_ui::read_run_input(std::move(body)));
  ChunkSource events = CO_TRY(co_await ag_ui::start_run(service, std::move(input)));
  co_return event_stream(std::move(events));
}

}  // namespace

void add_ag_ui_route(Routes& routes, service::Service& service, WorkerPool& /*workers*/) {
  routes.push_back({"POST", "/ag-ui", with(run_agent, service)});
}

}  // namespace engine::server
