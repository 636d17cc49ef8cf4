#include "net/child_process.hpp"

#include <cerrno>
#include <csignal>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/task_group.hpp"
#include "net/pipe.hpp"

namespace engine::net {
namespace {

/// Programs that use select() break above this.
constexpr rlim_t usual_open_files = 1024;

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) {
    pointers.push_back(text.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

/// Made beforehand, since the child borrows the Engine's memory and must not allocate.
struct Prepared {
  std::vector<char*> arguments;
  std::vector<char*> environment;
  std::vector<int> descriptors;
  volatile int failure = 0;
};

bool arrange_descriptors(std::vector<int>& descriptors) {
  const int count = static_cast<int>(descriptors.size());
  // Low descriptors are moved up first, since a source may have the number of another's target.
  for (int& descriptor : descriptors) {
    if (descriptor < count) {
      descriptor = fcntl(descriptor, F_DUPFD, count);
    }
  }
  for (int target = 0; target < count; ++target) {
    if (dup2(descriptors[static_cast<std::size_t>(target)], target) < 0) {
      return false;
    }
  }
  return close_range(static_cast<unsigned>(count), ~0U, 0) == 0;
}

void restore_defaults() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::min(files.rlim_max, usual_open_files);
  setrlimit(RLIMIT_NOFILE, &files);

  for (int number = 1; number < NSIG; ++number) {
    signal(number, SIG_DFL);
  }
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

/// posix_spawn cannot set a limit, hence vfork. Signals stay blocked until the child has dropped the Engine's
/// handlers.
pid_t fork_and_execute(Prepared& prepared) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t pid = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (pid == 0) {
    if (setsid() >= 0 && arrange_descriptors(prepared.descriptors)) {
      restore_defaults();
      execve(prepared.arguments[0], prepared.arguments.data(), prepared.environment.data());
    }
    prepared.failure = errno;
    _exit(127);
  }
  if (pid < 0) {
    prepared.failure = errno;
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return pid;
}

}  // namespace

struct ChildProcess::State {
  State(const Executor& executor, pid_t its_pid, FileDescriptor its_handle)
      : pid(its_pid), handle(executor, std::move(its_handle)), reaper(executor) {}

  pid_t pid;
  /// A pidfd: readable once the process has ended.
  Pipe handle;
  std::optional<int> exit_code;
  /// It waits for the process, even after the ChildProcess is gone.
  TaskGroup reaper;
};

Result<ChildProcess> ChildProcess::start(const Executor& executor, ProcessSpec spec) {
  Prepared prepared{.arguments = pointers_to(spec.arguments), .environment = pointers_to(spec.environment)};
  for (const FileDescriptor& descriptor : spec.descriptors) {
    prepared.descriptors.push_back(descriptor.get());
  }
  const pid_t pid = fork_and_execute(prepared);
  // The child's end of each pipe must not stay open here.
  spec.descriptors.clear();

  FileDescriptor handle(prepared.failure == 0 ? static_cast<int>(syscall(SYS_pidfd_open, pid, 0)) : -1);
  if (!handle.is_open()) {
    const int cause = prepared.failure != 0 ? prepared.failure : errno;
    if (pid > 0) {
      kill(pid, SIGKILL);
      waitpid(pid, nullptr, 0);
    }
    return fail(ErrorCode::unavailable, fmt::format("cannot start {}: {}", spec.arguments.front(),
                                                    std::generic_category().message(cause)));
  }
  auto state = std::make_shared<State>(executor, pid, std::move(handle));
  state->reaper.spawn(reap(state));
  return ChildProcess(std::move(state));
}

Async<> ChildProcess::reap(std::shared_ptr<State> state) {
  int status = 0;
  while (waitpid(state->pid, &status, WNOHANG) == 0) {
    co_await state->handle.readable();
  }
  state->exit_code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  state->handle.close();
}

Async<std::optional<int>> ChildProcess::wait(std::stop_token stop) {
  const auto state = state_;
  co_await state->reaper.join(std::move(stop));
  co_return state->exit_code;
}

void ChildProcess::send_signal(int number) {
  if (!state_->exit_code) {
    kill(state_->pid, number);
  }
}

}  // namespace engine::net
