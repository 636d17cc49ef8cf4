#include "sandbox/helper/system.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include <sys/socket.h>
#include <unistd.h>

namespace engine::sandbox::helper {

void die(std::string_view message, int exit_code) {
  write_to(STDERR_FILENO, std::string(message) + "\n");
  _exit(exit_code);
}

void require(bool succeeded, std::string_view action) {
  if (!succeeded) {
    const char* cause = std::strerror(errno);
    die("engine-sandbox: cannot " + std::string(action) + ": " + cause);
  }
}

std::string read_from(int descriptor, std::size_t limit) {
  std::string bytes;
  std::array<char, 65536> buffer;
  while (const ssize_t count =
             read(descriptor, buffer.data(), std::min(buffer.size(), limit - bytes.size()))) {
    require(count > 0, "read");
    bytes.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return bytes;
}

bool write_to(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0) {
      return false;
    }
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

bool send_descriptor(int channel, int descriptor) {
  char byte = 0;
  iovec content{.iov_base = &byte, .iov_len = 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  const msghdr message{
      .msg_iov = &content, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  cmsghdr* header = CMSG_FIRSTHDR(&message);
  header->cmsg_len = CMSG_LEN(sizeof(int));
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
  return sendmsg(channel, &message, 0) == 1;
}

int receive_descriptor(int channel, int flags) {
  char byte = 0;
  iovec content{.iov_base = &byte, .iov_len = 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{
      .msg_iov = &content, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  int descriptor = -1;
  if (recvmsg(channel, &message, flags | MSG_CMSG_CLOEXEC) == 1) {
    if (const cmsghdr* header = CMSG_FIRSTHDR(&message)) {
      std::memcpy(&descriptor, CMSG_DATA(header), sizeof descriptor);
    }
  }
  return descriptor;
}

}  // namespace engine::sandbox::helper
