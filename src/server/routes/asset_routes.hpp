#pragma once

#include "connectors/connectors.hpp"
#include "server/http.hpp"

namespace engine::server {

inline constexpr std::string_view oauth_callback_path = "/assets/oauth/callback";

/// /assets: MCP servers, connections to them, and the end of an OAuth sign-in.
void add_asset_routes(Routes& routes, connectors::Connectors& connectors);

}  // namespace engine::server
