#pragma once

#include <cstdint>

#include "brain/brain.hpp"
#include "brain/database.hpp"

namespace engine::brain {

/// Writes the brain as of one moment to `copy`: a single file, for its owner alone. Writers go on meanwhile.
/// The copy is not synced.
void copy_brain(Database& database, const fs::path& copy);

/// Reads all of the brain, and names the first damage that it finds.
Result<> check_integrity(Database& database);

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
