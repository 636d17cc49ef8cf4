#pragma once

#include <string>
#include <vector>

namespace engine::sandbox::helper {

/// Listens on this network's loopback and hands the socket to the Engine, which serves it from outside. Adds
/// the variables that lead programs to it.
void open_proxy(std::vector<std::string>& environment);

/// Enters the network namespace of `socket`, which it closes, and the user namespace that owns it.
void join_network_of(int socket);

}  // namespace engine::sandbox::helper
