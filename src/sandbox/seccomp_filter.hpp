#pragma once

#include <string>

#include "base/error.hpp"

namespace engine::sandbox {

/// The kinds of socket that a program may open. A connected pair of Unix sockets is always allowed.
struct SocketRights {
  bool local = false;
  bool internet = false;

  auto operator<=>(const SocketRights&) const = default;
};

/// The BPF program that refuses the system calls which a sandboxed program has no use for.
Result<std::string> compile_seccomp_filter(SocketRights sockets);

}  // namespace engine::sandbox
