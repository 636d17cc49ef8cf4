#pragma once

#include "app/settings/settings.hpp"
#include "connectors/connectors.hpp"

namespace engine::app {

/// Reads or creates the encryption key, and adds it to `secrets`. Throws BootFailure.
security::Fernet load_fernet(const Settings& settings, security::Secrets& secrets);

/// Completes `services` from the settings. `address` is where the
/// Engine will listen. It and `settings` must outlive the result. Throws BootFailure.
std::unique_ptr<connectors::Connectors> open_connectors(const Settings& settings,
                                                        connectors::ConnectorServices services,
                                                        brain::Database& database,
                                                        const std::string& address);

}  // namespace engine::app
