#include "server/routes/ag_ui_route.hpp"

#include "server/ag_ui/run.hpp"
#include "server/event_stream.hpp"

namespace engine {
namespace {

Async<Result<Response>> run_agent(Coordinator& coordinator, const Intake& intake, Journal& journal,
                                  Request& request) {
  auto body = co_await request.json_body();
  auto input = body ? ag_ui::read_run_input(std::move(*body)) : std::unexpected(body.error());
  if (!input) {
    co_return std::unexpected(input.error());
  }
  auto events = co_await ag_ui::start_run(coordinator, intake, journal, std::move(*input));
  if (!events) {
    co_return std::unexpected(events.error());
  }
  co_return event_stream(std::move(*events));
}

}  // namespace

void add_ag_ui_route(Routes& routes, Coordinator& coordinator, const Intake& intake, Journal& journal) {
  routes.push_back({"POST", "/ag-ui", with(run_agent, coordinator, intake, journal)});
}

}  // namespace engine
