#pragma once

// The helper does one job and exits, so a failure simply ends the process, and that closes its descriptors.

#include <cstddef>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace engine::sandbox::helper {

/// Prints `message` on standard error and exits.
[[noreturn]] void die(std::string_view message, int exit_code = 1);
/// Dies with "cannot ACTION: " and the text of errno, unless `succeeded`.
void require(bool succeeded, std::string_view action);

/// Reads to the end, or `limit` bytes.
std::string read_from(int descriptor, std::size_t limit = std::numeric_limits<std::size_t>::max());
bool write_to(int descriptor, std::string_view bytes);

// These pass descriptors over a Unix socket, in one message. They never exit, so the Engine uses them too.
bool send_descriptors(int channel, std::span<const int> descriptors);
bool send_descriptor(int channel, int descriptor);
/// `flags` go to recvmsg(2).
std::vector<int> receive_descriptors(int channel, int flags = 0);
/// For a message that has one at most. Returns -1 if none came.
int receive_descriptor(int channel, int flags = 0);

}  // namespace engine::sandbox::helper
