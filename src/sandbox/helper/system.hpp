#pragma once

// The helper does one job and exits, so a failure simply ends the process, and that closes its descriptors.

#include <cstddef>
#include <limits>
#include <string>
#include <string_view>

namespace engine::sandbox::helper {

/// Prints `message` on standard error and exits.
[[noreturn]] void die(std::string_view message, int exit_code = 1);
/// Dies with "cannot ACTION: " and the text of errno, unless `succeeded`.
void require(bool succeeded, std::string_view action);

/// Reads to the end, or `limit` bytes.
std::string read_from(int descriptor, std::size_t limit = std::numeric_limits<std::size_t>::max());
bool write_to(int descriptor, std::string_view bytes);

/// Over a Unix socket.
bool send_descriptor(int channel, int descriptor);
/// Returns -1 if none came. `flags` go to recvmsg(2). It never exits, so the Engine uses it too.
int receive_descriptor(int channel, int flags = 0);

}  // namespace engine::sandbox::helper
