#pragma once

#include <optional>
#include <string>

namespace engine::app {

/// What the stock catalog holds with `folder` laid over it, or with CATALOG_DIR if there is none, and any
/// warnings. Throws BootFailure if it would not load.
std::string catalog_verdict(const std::optional<std::string>& folder);

}  // namespace engine::app
