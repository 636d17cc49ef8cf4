#pragma once

#include "brain/database.hpp"

namespace engine::brain {

/// Writes the brain as of one moment to `copy`: a single file, for its owner alone. Writers go on meanwhile.
/// The copy is not synced.
void copy_brain(Database& database, const fs::path& copy);

/// Reads all of the brain, and names the first damage that it finds.
Result<> check_integrity(Database& database);

}  // namespace engine::brain
