#include "sandbox/sandboxed_process.hpp"

#include <array>
#include <csignal>
#include <cstring>

#include <sys/socket.h>
#include <unistd.h>

#include "sandbox/helper/plan.hpp"

namespace engine::sandbox {
namespace {

/// How long a tree may take to end. Only a process stuck in the kernel takes longer, and it is left to the
/// helper.
constexpr std::chrono::seconds patience(5);

}  // namespace

Async<bool> SandboxedProcess::wait_for_start(std::stop_token stop) {
  co_await read_report(stop);
  if (!report_.starts_with(helper::started_mark)) {
    co_await wait(stop);
  }
  co_return report_.starts_with(helper::started_mark);
}

// The report comes some milliseconds before bubblewrap's own exit, for which the kernel takes the namespaces
// apart.
Async<int> SandboxedProcess::wait(std::stop_token stop) {
  while (!reported_exit_code() && co_await read_report(stop)) {
  }
  pipes_.lifeline = FileDescriptor();
  if (const auto exit_code = reported_exit_code()) {
    co_return *exit_code;
  }

  StopScope watchdog(co_await boost::asio::this_coro::executor, {});
  watchdog.stop_after(patience);
  while (co_await read_report(watchdog.token())) {
    if (const auto exit_code = reported_exit_code()) {
      co_return *exit_code;
    }
  }
  co_return (co_await child_.wait(watchdog.token())).value_or(128 + SIGKILL);
}

FileDescriptor SandboxedProcess::take_proxy_socket() const {
  char byte = 0;
  iovec content{.iov_base = &byte, .iov_len = 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{
      .msg_iov = &content, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  int descriptor = -1;
  if (pipes_.proxy.is_open() && recvmsg(pipes_.proxy.get(), &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) == 1) {
    if (const cmsghdr* header = CMSG_FIRSTHDR(&message)) {
      std::memcpy(&descriptor, CMSG_DATA(header), sizeof descriptor);
    }
  }
  return FileDescriptor(descriptor);
}

void SandboxedProcess::set_paused(bool paused) const {
  // It fails only if the tree has ended.
  std::ignore = write(pipes_.lifeline.get(), paused ? &helper::pause_mark : &helper::resume_mark, 1);
}

Async<bool> SandboxedProcess::read_report(std::stop_token stop) {
  const std::string more = co_await pipes_.report.read(std::move(stop));
  report_ += more;
  co_return !more.empty();
}

std::optional<int> SandboxedProcess::reported_exit_code() const {
  const std::size_t mark = report_.find(helper::ended_mark);
  if (mark == std::string::npos || mark + 1 == report_.size()) {
    return std::nullopt;
  }
  return static_cast<unsigned char>(report_[mark + 1]);
}

}  // namespace engine::sandbox
