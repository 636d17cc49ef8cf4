#pragma once

#include "base/files.hpp"

namespace engine::encoder {

/// Checks the published files in `snapshot`, and writes a model file that is made of them to `target`.
Result<> convert(const fs::path& snapshot, const fs::path& target);

}  // namespace engine::encoder
