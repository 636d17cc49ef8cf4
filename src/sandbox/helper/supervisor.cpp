#include "sandbox/helper/supervisor.hpp"

#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <string>

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sandbox/helper/plan.hpp"
#include "sandbox/helper/system.hpp"
#include "sandbox/helper/write_watcher.hpp"

namespace engine::sandbox::helper {
namespace {

/// Time for a program to remove its lock files between SIGTERM and SIGKILL.
constexpr std::chrono::milliseconds grace_period(200);

bool owns_namespace() {
  return getpid() == 1;
}

pid_t parent_of(const char* pid) {
  const int file = open(("/proc/" + std::string(pid) + "/stat").c_str(), O_RDONLY | O_CLOEXEC);
  std::array<char, 512> line{};
  const bool was_read = read(file, line.data(), line.size() - 1) > 0;
  close(file);
  // The line is "PID (NAME) S PARENT ...", and the name may hold anything.
  const std::size_t name_end = std::string_view(line.data()).rfind(") ");
  if (!was_read || name_end == std::string_view::npos) {
    return 0;
  }
  return static_cast<pid_t>(std::strtol(&line.at(name_end + 3), nullptr, 10));
}

/// Their own children then become ours, to be killed in the next round.
void kill_children() {
  DIR* processes = opendir("/proc");
  require(processes != nullptr, "list processes");
  while (const dirent* entry = readdir(processes)) {
    const auto pid = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10));
    if (pid > 0 && parent_of(entry->d_name) == getpid()) {
      kill(-pid, SIGKILL);
      kill(pid, SIGKILL);
    }
  }
  closedir(processes);
}

/// Returns false if the control pipe has closed.
bool serve_control_pipe() {
  char mark = 0;
  if (read(control_descriptor, &mark, 1) != 1) {
    return false;
  }
  if (owns_namespace()) {
    kill(-1, mark == pause_mark ? SIGSTOP : SIGCONT);
  }
  return true;
}

}  // namespace

Supervisor::Supervisor() {
  // Keeps the child from reading this process's memory and descriptors.
  require(prctl(PR_SET_DUMPABLE, 0) == 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0, "set up the supervisor");
  sigset_t watched;
  sigemptyset(&watched);
  for (const int number : {SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGPIPE}) {
    sigaddset(&watched, number);
  }
  sigprocmask(SIG_BLOCK, &watched, nullptr);
  signals_ = signalfd(-1, &watched, SFD_CLOEXEC);
  require(signals_ >= 0, "watch signals");
}

int Supervisor::supervise(pid_t child, WriteWatcher* watcher) {
  child_ = child;
  watcher_ = watcher;
  while (exit_code_ < 0 && wait_for_event()) {
    reap(WNOHANG);
  }
  if (exit_code_ < 0) {
    ask_to_end();
  }
  while (reap(WNOHANG)) {
    if (owns_namespace()) {
      kill(-1, SIGKILL);
    } else {
      kill_children();
    }
    reap(0);
  }
  return exit_code_;
}

bool Supervisor::reap(int options) {
  int status = 0;
  pid_t ended = 0;
  while ((ended = waitpid(-1, &status, options | __WALL)) > 0) {
    if (ended == child_) {
      exit_code_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    }
    options = WNOHANG;
  }
  return ended == 0;
}

bool Supervisor::wait_for_event() const {
  std::array<pollfd, 2> watched{
      {{.fd = control_descriptor, .events = POLLIN}, {.fd = signals_, .events = POLLIN}}};
  while (watched[0].revents == 0 && watched[1].revents == 0) {
    wait_for(watched, -1);
  }
  if (watched[0].revents != 0) {
    return serve_control_pipe();
  }
  signalfd_siginfo signal{};
  return read(signals_, &signal, sizeof signal) > 0 && signal.ssi_signo == SIGCHLD;
}

void Supervisor::ask_to_end() {
  // The child may not have made its process group yet.
  if (kill(owns_namespace() ? -1 : -child_, SIGTERM) != 0) {
    kill(child_, SIGTERM);
  }
  if (owns_namespace()) {
    kill(-1, SIGCONT);
  }
  const auto deadline = std::chrono::steady_clock::now() + grace_period;
  while (reap(WNOHANG)) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    pollfd watched{.fd = signals_, .events = POLLIN};
    signalfd_siginfo signal{};
    if (left.count() <= 0) {
      return;
    }
    wait_for({&watched, 1}, static_cast<int>(left.count()));
    if (watched.revents != 0 && read(signals_, &signal, sizeof signal) < 0) {
      return;
    }
  }
}

void Supervisor::wait_for(std::span<pollfd> watched, int milliseconds) const {
  if (watcher_ != nullptr) {
    watcher_->serve_while_polling(watched, milliseconds);
  } else {
    poll(watched.data(), watched.size(), milliseconds);
  }
}

}  // namespace engine::sandbox::helper
