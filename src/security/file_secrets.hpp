#pragma once

#include <string_view>
#include <vector>

#include "base/files.hpp"
#include "security/scan/known_values.hpp"

namespace engine::security {

/// The values in a restricted file that are secret-like by their name or their format. `DEBUG=true` and
/// `PORT=3000` are not. It reads assignments as in `.env`, INI, TOML and YAML files, JSON, `.netrc`,
/// `.pgpass`, private keys, and files that hold one bare value.
std::vector<scan::KnownValue> secrets_in_file(const fs::path& path, std::string_view content);

}  // namespace engine::security
