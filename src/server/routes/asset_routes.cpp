#include "base/fields.hpp"
#include "connectors/connectors.hpp"
#include "server/request_fields.hpp"
#include "server/routes/routes.hpp"

namespace engine::server {
namespace {

/// The parameters of a sign-in travel in addresses, and no server takes one this long.
constexpr std::size_t max_parameter_bytes = 128U << 10U;

json::object publish(const connectors::ConnectionInfo& info) {
  const auto or_null = [](const std::string& text) {
    return text.empty() ? json::value() : json::value(text);
  };
  return {{"ref_id", or_null(info.ref_id)},
          {"server_name", info.server_name},
          {"display_name", info.display_name},
          {"transport", info.transport},
          {"auth_method", info.auth_method},
          {"status", name_of(info.status)},
          {"scopes", json::array(info.scopes.begin(), info.scopes.end())},
          {"expires_at", or_null(info.expires_at ? to_iso(*info.expires_at) : "")},
          {"protocol_version", or_null(info.protocol_version)},
          {"tool_count", info.tool_count},
          {"problem", or_null(info.problem)}};
}

Response list_response(const std::vector<connectors::ConnectionInfo>& infos) {
  json::array list;
  for (const connectors::ConnectionInfo& info : infos) {
    list.push_back(publish(info));
  }
  return json_response(std::move(list));
}

Response connect_response(const connectors::ConnectResult& result) {
  json::object body{{"ref_id", result.ref_id}, {"server_name", result.server_name}, {"status", "connected"}};
  if (!result.auth_url.empty()) {
    body["status"] = "pending_oauth";
    body["auth_url"] = result.auth_url;
  }
  if (!result.return_url.empty()) {
    body["return_url"] = result.return_url;
  }
  return json_response(std::move(body));
}

Async<Result<Response>> list_servers(connectors::Connectors& connectors, Request& /*request*/) {
  co_return list_response(connectors.servers());
}

Async<Result<Response>> list_connections(connectors::Connectors& connectors, Request& /*request*/) {
  co_return list_response(connectors.connections());
}

connectors::ConnectRequest read_connect_request(Fields& fields) {
  connectors::ConnectRequest wanted{.server_name = fields.required_string("server_name"),
                                    .return_url = fields.string("return_url").value_or("")};
  if (const json::object* config = fields.object("server_config"); config != nullptr && !config->empty()) {
    wanted.server_config = *config;
  }
  check_sizes(fields, {"server_config"}, max_setting_bytes);
  check_values(fields, "server_config", max_setting_values);
  check_sizes(fields, {"return_url"}, max_parameter_bytes);
  return wanted;
}

Async<Result<Response>> connect(connectors::Connectors& connectors, Request& request) {
  connectors::ConnectRequest wanted = CO_TRY(co_await read_fields(request, read_connect_request));
  const auto result = CO_TRY(co_await connectors.connect(std::move(wanted)));
  co_return connect_response(result);
}

Result<connectors::oauth::Callback> read_callback(const json::value& parameters) {
  Fields fields(parameters);
  connectors::oauth::Callback callback{.state = fields.required_string("state"),
                                       .iss = fields.string("iss"),
                                       .error = fields.string("error").value_or(""),
                                       .error_description = fields.string("error_description").value_or("")};
  if (callback.error.empty()) {
    callback.code = fields.required_string("code");
  }
  check_sizes(fields, {"state", "code", "iss", "error", "error_description"}, max_parameter_bytes);
  return fields.result(std::move(callback));
}

Async<Result<Response>> finish_sign_in(connectors::Connectors& connectors,
                                       connectors::oauth::Callback callback) {
  const auto result = CO_TRY(co_await connectors.finish_sign_in(std::move(callback)));
  Response response = connect_response(result);
  if (!result.return_url.empty()) {
    response.status = 302;
    response.headers.emplace_back("Location", result.return_url);
  }
  co_return response;
}

Async<Result<Response>> callback_from_browser(connectors::Connectors& connectors, Request& request) {
  auto callback = CO_TRY(read_callback(json::value_from(request.parameters)));
  co_return co_await finish_sign_in(connectors, std::move(callback));
}

Async<Result<Response>> callback_from_backend(connectors::Connectors& connectors, Request& request) {
  auto callback = CO_TRY(co_await request.read_body(read_callback));
  co_return co_await finish_sign_in(connectors, std::move(callback));
}

Async<Result<Response>> disconnect(connectors::Connectors& connectors, Request& request) {
  const std::string ref_id = request.parameter("ref_id").value_or("");
  CO_TRY(co_await connectors.disconnect(ref_id));
  co_return json_response({{"status", "deleted"}, {"ref_id", ref_id}});
}

}  // namespace

void add_asset_routes(Routes& routes, connectors::Connectors& connectors) {
  routes.push_back({"GET", "/assets/servers", with(list_servers, connectors)});
  routes.push_back({"GET", "/assets/connections", with(list_connections, connectors)});
  routes.push_back({"POST", "/assets/connect", with(connect, connectors)});
  routes.push_back({"POST", "/assets/callback", with(callback_from_backend, connectors)});
  routes.push_back({"DELETE", "/assets/connections/{ref_id}", with(disconnect, connectors)});
  routes.push_back({.method = "GET",
                    .path = oauth_callback_path,
                    .handler = with(callback_from_browser, connectors),
                    .needs_key = false});
}

}  // namespace engine::server
