#pragma once

#include "connectors/connector_services.hpp"
#include "connectors/server_entry.hpp"
#include "sandbox/launch.hpp"

namespace engine::connectors {

namespace mcp {
class TokenSource;
}  // namespace mcp

/// Opens the transports that an entry describes. `tokens` may be null; `services` must outlive the dialer.
std::unique_ptr<mcp::Dialer> make_dialer(const ConnectorServices& services, std::string_view server_name,
                                         ServerEntry entry, std::shared_ptr<mcp::TokenSource> tokens);

/// How a stdio server is started. Besides what its entry declares, it may write to `own_folder`, which is its
/// home and cache, and to the folders and data files that its arguments and `cwd` name. It may read its
/// launcher's toolchain and the project of a script that its arguments name. `variables` gives PATH and HOME.
/// Fails if the program is not found.
Result<sandbox::Launch> plan_launch(const ServerEntry& entry, const fs::path& own_folder,
                                    const sandbox::Environment& variables);

}  // namespace engine::connectors
