#pragma once

#include "base/files.hpp"

namespace engine::brain {

/// Keeps every other Engine from the brain for as long as the descriptor is open; `conflict` if one has it. A
/// missing file is created empty.
Result<FileDescriptor> create_and_lock(const fs::path& file);

}  // namespace engine::brain
