#pragma once

#include <cstdint>

#include "brain/brain.hpp"

namespace engine::brain {

/// A copy of the brain in a file that has no name, so it goes with its descriptor.
struct LiveBackup {
  FileDescriptor file;
  std::uint64_t size = 0;
};

/// Copies the brain on a worker. A slow reader of the result holds up nothing. Call it for one at a time.
Async<LiveBackup> take_live_backup(Brain& brain);

/// Removes what a process that was killed during `take_live_backup` left behind.
void remove_backup_draft(const Brain& brain);

}  // namespace engine::brain
