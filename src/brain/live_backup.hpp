#pragma once

#include <cstdint>

#include "brain/brain.hpp"

namespace engine::brain {

/// A copy of the brain in an unlinked file, which disappears when its descriptor is closed.
struct LiveBackup {
  FileDescriptor file;
  std::uint64_t size = 0;
};

/// Copies the brain on a worker. A slow reader of the result blocks nothing. Calls must not overlap.
Async<LiveBackup> take_live_backup(Brain& brain);

/// Removes what a process that was killed during `take_live_backup` left behind.
void remove_backup_draft(const Brain& brain);

}  // namespace engine::brain
