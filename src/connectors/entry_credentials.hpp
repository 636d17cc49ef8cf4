#pragma once

#include "connectors/server_entry.hpp"

namespace engine::connectors {

/// The values in an entry that must never be shown: those of headers, variables, options and query parameters
/// that are named or shaped like a credential, and passwords in URLs. Paths and plain settings are left out,
/// because what is listed here is masked everywhere.
std::vector<std::string> credentials_in(const ServerEntry& entry);
std::vector<std::string> credentials_in(const oauth::Account& account);

}  // namespace engine::connectors
