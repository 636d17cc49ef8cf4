#pragma once

#include <string>

namespace engine::sandbox::helper {

/// A word that changes when the content of an open file does. It is a checksum, so that a file which was only
/// touched or restored is still the same. Over 1 MiB, it is made from the inode, the size and the time of the
/// last write. Empty for anything but a regular file.
std::string file_version(int descriptor);

}  // namespace engine::sandbox::helper
