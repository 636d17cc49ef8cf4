#include "sandbox/helper/system.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include <sys/socket.h>
#include <unistd.h>

namespace engine::sandbox::helper {
namespace {

/// The kernel's limit for one message.
constexpr std::size_t max_passed_descriptors = 253;
using ControlBuffer = std::array<char, CMSG_SPACE(max_passed_descriptors * sizeof(int))>;

}  // namespace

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

bool send_descriptors(int channel, std::span<const int> descriptors) {
  if (descriptors.size() > max_passed_descriptors) {
    return false;
  }
  char byte = 0;
  iovec content{.iov_base = &byte, .iov_len = 1};
  alignas(cmsghdr) ControlBuffer control{};
  const msghdr message{.msg_iov = &content,
                       .msg_iovlen = 1,
                       .msg_control = control.data(),
                       .msg_controllen = CMSG_SPACE(descriptors.size_bytes())};
  cmsghdr* header = CMSG_FIRSTHDR(&message);
  header->cmsg_len = CMSG_LEN(descriptors.size_bytes());
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(header), descriptors.data(), descriptors.size_bytes());
  return sendmsg(channel, &message, MSG_NOSIGNAL) == 1;
}

bool send_descriptor(int channel, int descriptor) {
  return send_descriptors(channel, {&descriptor, 1});
}

std::vector<int> receive_descriptors(int channel, int flags) {
  char byte = 0;
  iovec content{.iov_base = &byte, .iov_len = 1};
  alignas(cmsghdr) ControlBuffer control{};
  msghdr message{
      .msg_iov = &content, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  const bool has_message = recvmsg(channel, &message, flags | MSG_CMSG_CLOEXEC) == 1;
  const cmsghdr* header = has_message ? CMSG_FIRSTHDR(&message) : nullptr;
  if (header == nullptr) {
    return {};
  }
  std::vector<int> descriptors((header->cmsg_len - CMSG_LEN(0)) / sizeof(int));
  std::memcpy(descriptors.data(), CMSG_DATA(header), descriptors.size() * sizeof(int));
  return descriptors;
}

int receive_descriptor(int channel, int flags) {
  const std::vector<int> descriptors = receive_descriptors(channel, flags);
  return descriptors.empty() ? -1 : descriptors.front();
}

}  // namespace engine::sandbox::helper
