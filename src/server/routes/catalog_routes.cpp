#include "server/routes/routes.hpp"
#include "service/catalog_reloader.hpp"

namespace engine::server {
namespace {

Async<Result<Response>> list_agents(const catalog::Catalog& catalog, Request& /*request*/) {
  json::array agents;
  for (const auto& [name, agent] : catalog.agents) {
    agents.push_back(json::object{{"name", name},
                                  {"description", agent.description},
                                  {"model", agent.model.empty() ? json::value() : json::value(agent.model)},
                                  {"tools", json::value_from(agent.tools)}});
  }
  co_return json_response(std::move(agents));
}

Async<Result<Response>> reload_catalog(service::CatalogReloader& reloader, Request& /*request*/) {
  CO_TRY(co_await reloader.reload());
  json::object summary = catalog::summary_of(reloader.catalog());
  summary["status"] = "reloaded";
  co_return json_response(std::move(summary));
}

}  // namespace

void add_catalog_routes(Routes& routes, service::CatalogReloader& reloader) {
  routes.push_back({"GET", "/agents", with(list_agents, reloader.catalog())});
  routes.push_back({"POST", "/admin/reload-catalog", with(reload_catalog, reloader)});
}

}  // namespace engine::server
