#include "base/fields.hpp"
#include "server/routes/routes.hpp"
#include "vault/vault.hpp"

namespace engine::server {
namespace {

json::object describe(const vault::SecretInfo& secret) {
  return {{"name", secret.name},
          {"hosts", json::value_from(secret.hosts)},
          {"updated_at", to_iso(secret.updated_at)},
          {"locked", secret.is_locked}};
}

Async<Result<Response>> list_secrets(const vault::Vault& vault, Request& /*request*/) {
  json::array secrets;
  for (const vault::SecretInfo& secret : vault.list()) {
    secrets.push_back(describe(secret));
  }
  co_return json_response(std::move(secrets));
}

Async<Result<Response>> put_secret(vault::Vault& vault, Request& request) {
  const std::string& name = request.parameters.at("name");
  const auto read = [&](const json::value& body) -> Result<std::pair<std::string, std::vector<std::string>>> {
    Fields fields(body);
    std::string value = fields.required_string("value");
    auto hosts = fields.strings("hosts");
    if (!hosts) {
      fields.reject("hosts", "is required", ErrorCode::invalid_request);
    }
    TRY(fields.check());
    TRY(vault::check_binding(name, hosts.value()));
    return std::pair(std::move(value), std::move(hosts.value()));
  };
  const auto [value, hosts] = CO_TRY(co_await request.read_body(read));
  co_return json_response(describe(CO_TRY(vault.put(name, value, hosts))));
}

Async<Result<Response>> delete_secret(vault::Vault& vault, Request& request) {
  const std::string& name = request.parameters.at("name");
  CO_TRY(vault.remove(name));
  co_return json_response({{"status", "deleted"}, {"name", name}});
}

}  // namespace

void add_secret_routes(Routes& routes, vault::Vault& vault) {
  routes.push_back({"GET", "/secrets", with(list_secrets, vault)});
  routes.push_back({"PUT", "/secrets/{name}", with(put_secret, vault)});
  routes.push_back({"DELETE", "/secrets/{name}", with(delete_secret, vault)});
}

}  // namespace engine::server
