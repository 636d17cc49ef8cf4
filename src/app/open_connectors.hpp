#pragma once

#include "app/settings/settings.hpp"
#include "connectors/connectors.hpp"

namespace engine::app {

/// Completes `services` from the settings, and reads or creates the encryption key. `address` is where the
/// Engine will listen. It and `settings` must outlive the result. Throws BootFailure.
std::unique_ptr<connectors::Connectors> open_connectors(const Settings& settings,
                                                        connectors::ConnectorServices services,
                                                        brain::Database& database,
                                                        const std::string& address);

}  // namespace engine::app
