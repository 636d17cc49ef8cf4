#include "app/socket_activation.hpp"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/text.hpp"

namespace engine::app {
namespace {

constexpr int first_passed_descriptor = 3;

bool has_option(int socket, int option, int expected) {
  int value = 0;
  socklen_t size = sizeof value;
  return getsockopt(socket, SOL_SOCKET, option, &value, &size) == 0 && value == expected;
}

}  // namespace

Result<FileDescriptor> take_passed_socket(Variables& environment) {
  const bool is_for_this_process = parse_integer(environment["LISTEN_PID"]) == getpid();
  const auto count = parse_integer(environment["LISTEN_FDS"]).value_or(0);
  std::erase_if(environment, [](const auto& variable) {
    return variable.first == "LISTEN_PID" || variable.first.starts_with("LISTEN_FD");
  });
  if (!is_for_this_process || count == 0) {
    return FileDescriptor();
  }
  if (count != 1 || !has_option(first_passed_descriptor, SO_PROTOCOL, IPPROTO_TCP) ||
      !has_option(first_passed_descriptor, SO_ACCEPTCONN, 1)) {
    return fail(ErrorCode::validation_failed,
                "socket activation must pass one listening TCP socket (LISTEN_FDS): give the socket unit one "
                "ListenStream= with a port, and Accept=no");
  }
  return FileDescriptor(first_passed_descriptor);
}

}  // namespace engine::app
