#include "sandbox/sandboxed_process.hpp"

#include <csignal>

#include <sys/socket.h>
#include <unistd.h>

#include "sandbox/helper/plan.hpp"
#include "sandbox/helper/system.hpp"

namespace engine::sandbox {
namespace {

/// How long a tree may take to end. Only a process stuck in the kernel takes longer, and it is left to the
/// helper.
constexpr std::chrono::seconds exit_timeout(5);

}  // namespace

Result<std::unique_ptr<SandboxedProcess>> SandboxedProcess::spawn(const Executor& executor,
                                                                  net::ProcessSpec spec) {
  auto output = TRY(net::make_pipe());
  auto errors = TRY(net::make_pipe());
  auto control = TRY(net::make_pipe());
  auto report = TRY(net::make_pipe());
  spec.descriptors.at(STDOUT_FILENO) = std::move(output.write);
  spec.descriptors.at(STDERR_FILENO) = std::move(errors.write);
  spec.descriptors.at(helper::control_descriptor) = std::move(control.read);
  spec.descriptors.at(helper::report_descriptor) = std::move(report.write);
  auto child = TRY(net::ChildProcess::start(executor, std::move(spec)));
  return std::make_unique<SandboxedProcess>(std::move(child),
                                            Pipes{.output = net::Pipe(executor, std::move(output.read)),
                                                  .errors = net::Pipe(executor, std::move(errors.read)),
                                                  .report = net::Pipe(executor, std::move(report.read)),
                                                  .control = std::move(control.write)});
}

void SandboxedProcess::attach(net::Pipe input, FileDescriptor proxy) {
  pipes_.input = std::move(input);
  pipes_.proxy = std::move(proxy);
}

Async<bool> SandboxedProcess::wait_for_start(std::stop_token stop) {
  co_await read_report(stop);
  if (!report_.starts_with(helper::started_mark)) {
    co_await wait(stop);
  }
  co_return report_.starts_with(helper::started_mark);
}

// The helper's report is used because bubblewrap exits some milliseconds later, once the kernel has torn down
// the namespaces.
Async<int> SandboxedProcess::wait(std::stop_token stop) {
  while (!reported_exit_code() && co_await read_report(stop)) {
  }
  pipes_.control = FileDescriptor();
  if (const auto exit_code = reported_exit_code()) {
    co_return *exit_code;
  }

  StopScope watchdog(co_await boost::asio::this_coro::executor, {});
  watchdog.stop_after(exit_timeout);
  while (co_await read_report(watchdog.token())) {
    if (const auto exit_code = reported_exit_code()) {
      co_return *exit_code;
    }
  }
  co_return (co_await child_.wait(watchdog.token())).value_or(128 + SIGKILL);
}

FileDescriptor SandboxedProcess::take_proxy_socket() const {
  return FileDescriptor(pipes_.proxy.is_open() ? helper::receive_descriptor(pipes_.proxy.get(), MSG_DONTWAIT)
                                               : -1);
}

void SandboxedProcess::set_paused(bool paused) const {
  // It fails only if the tree has ended.
  std::ignore = write(pipes_.control.get(), paused ? &helper::pause_mark : &helper::resume_mark, 1);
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
