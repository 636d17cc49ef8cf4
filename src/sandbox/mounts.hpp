#pragma once

// What a command line of bubblewrap puts in place. It is read from the arguments themselves, so that no mount
// which is added to them can be left out here.

#include "net/child_process.hpp"

namespace engine::sandbox {

/// Whether a command in the sandbox of `spec` could move one of its mount points, by renaming a folder above
/// it. A bubblewrap that started meanwhile would make the old path again, on the host.
bool has_movable_mount_points(const net::ProcessSpec& spec);

/// Whether the sandbox whose root folder is `root` has just what `spec` would mount and copy now. A mount
/// drops off when the host removes or replaces its file, and follows one that the host renames.
bool has_mounts_of(const FileDescriptor& root, const net::ProcessSpec& spec);

}  // namespace engine::sandbox
