#pragma once

// SQLite's `secure_delete` overwrites a row where it is when it is deleted. But when rows move between pages,
// their old bytes can stay in the unallocated middle of a page, and only VACUUM would remove those. These
// find and overwrite them, going by the "B-tree Pages" section of SQLite's file format.

#include <span>
#include <vector>

#include "brain/database.hpp"

namespace engine::brain {

/// The numbers of the pages that have such bytes. It reads the whole file, and not the write-ahead log.
std::vector<std::int64_t> pages_with_residue(Database& database);

/// Overwrites them in the file, and syncs it. Call it on the only connection that writes, outside a
/// transaction, while the write-ahead log is empty.
void wipe_residue(Database& database, std::span<const std::int64_t> pages);

}  // namespace engine::brain
