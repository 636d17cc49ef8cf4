#pragma once

#include "connectors/mcp/transport.hpp"
#include "connectors/transports/http_endpoint.hpp"
#include "sandbox/launch.hpp"
#include "sandbox/sandbox.hpp"

namespace engine::connectors::mcp {

using Opened = Outcome<std::shared_ptr<Transport>>;

/// Sends nothing until the first message.
std::shared_ptr<Transport> open_streamable_http(Executor executor, HttpEndpoint endpoint,
                                                std::shared_ptr<Inbox> inbox);
/// The HTTP+SSE transport of 2024-11-05.
Async<Opened> open_sse(HttpEndpoint endpoint, std::shared_ptr<Inbox> inbox, std::stop_token stop);
/// One message per text frame, with the subprotocol "mcp".
Async<Opened> open_websocket(std::string url, net::HttpHeaders headers, std::shared_ptr<Inbox> inbox,
                             std::stop_token stop);
/// One message per line.
Async<Opened> open_stdio(sandbox::Sandbox& sandbox, sandbox::Launch launch, std::shared_ptr<Inbox> inbox,
                         std::stop_token stop);

}  // namespace engine::connectors::mcp
