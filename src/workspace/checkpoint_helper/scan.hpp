#pragma once

#include <string>

#include "workspace/checkpoint_helper/manifest.hpp"

namespace engine::workspace::checkpoint_helper {

/// Sets the `now` state of all that is under `root`, and stores the files that have changed.
void scan(Manifest& manifest, const std::string& root);

}  // namespace engine::workspace::checkpoint_helper
