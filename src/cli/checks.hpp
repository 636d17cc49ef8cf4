#pragma once

#include <optional>
#include <string>

namespace engine::cli {

/// "allow" or "ask: REASON" for a command that would start in the first allowed root. Runs nothing.
std::string policy_verdict(const std::string& command);

/// What the stock catalog holds with `folder` laid over it, or with CATALOG_DIR if there is none, and any
/// warnings. Throws BootFailure if it would not load.
std::string catalog_verdict(const std::optional<std::string>& folder);

}  // namespace engine::cli
