#pragma once

// What every confined program may read of the system. That is not all of /etc, since root can read its
// secrets even without capabilities.

#include <vector>

#include "sandbox/sandbox_settings.hpp"

namespace engine::sandbox {

struct SystemPaths {
  /// Not all exist.
  std::vector<fs::path> readable;
  std::vector<fs::path> of_toolchains;
  /// What lies in those and is kept from the host's other users, such as a file of passwords.
  std::vector<fs::path> secret;
};

SystemPaths find_system_paths(SandboxMode mode);

}  // namespace engine::sandbox
