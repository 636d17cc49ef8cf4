#pragma once

#include "app/settings/dot_env.hpp"
#include "base/files.hpp"

namespace engine::app {

/// The listening socket that a service manager has passed, as sd_listen_fds(3) describes; not open if there
/// is none. Removes the protocol's variables, so that no child sees them. Call it before opening any file.
Result<FileDescriptor> take_passed_socket(Variables& environment);

}  // namespace engine::app
