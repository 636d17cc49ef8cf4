#pragma once

#include "base/files.hpp"

namespace engine::brain {

/// Locks the brain for as long as the descriptor is open. Fails with `conflict` if another Engine has the
/// lock. A missing file is created empty.
Result<FileDescriptor> create_and_lock(const fs::path& file);

}  // namespace engine::brain
