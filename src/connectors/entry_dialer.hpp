#pragma once

#include "connectors/connector_services.hpp"
#include "connectors/server_entry.hpp"

namespace engine::connectors {

namespace mcp {
class TokenSource;
}  // namespace mcp

/// Opens the transports that an entry describes. `tokens` may be null; `services` must outlive the dialer.
std::unique_ptr<mcp::Dialer> make_dialer(const ConnectorServices& services, std::string_view server_name,
                                         ServerEntry entry, std::shared_ptr<mcp::TokenSource> tokens);

}  // namespace engine::connectors
