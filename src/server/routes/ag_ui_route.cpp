#include "server/ag_ui/run.hpp"
#include "server/routes/routes.hpp"
#include "types/span.hpp"

namespace engine::server {
namespace {

Async<Result<Response>> run_agent(service::Service& service, WorkerPool& workers, Request& request) {
  const auto read = [&](json::value& body) -> Result<ag_ui::RunInput> {
    TRY(ag_ui::check_members(request.caller, body));
    return ag_ui::read_run_input(std::move(body));
  };
  ag_ui::RunInput input = CO_TRY(co_await request.read_body(read));
  CO_TRY(chat::check_messages(request.caller, input.chat));
  input.chat.settings.options.caller = trace_headers_of(request);
  co_return co_await ag_ui::start_run(service, workers, request.caller, std::move(input));
}

}  // namespace

void add_ag_ui_route(Routes& routes, service::Service& service, WorkerPool& workers) {
  routes.push_back({.method = "POST",
                    .path = "/ag-ui",
                    .handler = with(run_agent, service, workers),
                    .token = {.scopes = {TokenScope::read, TokenScope::send, TokenScope::answer}}});
}

}  // namespace engine::server
