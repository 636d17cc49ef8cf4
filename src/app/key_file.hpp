#pragma once

#include <string>

#include "base/files.hpp"

namespace engine::app {

/// The key in `file`. If there is no such file, `fresh` is written to it first, for its owner alone.
Result<std::string> read_or_create_key(const fs::path& file, const std::string& fresh);

}  // namespace engine::app
