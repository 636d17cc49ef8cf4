// engine-sandbox: confines one program, runs it, and ends every process that it leaves behind.

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sandbox/helper/confinement.hpp"
#include "sandbox/helper/file_operations.hpp"
#include "sandbox/helper/network.hpp"
#include "sandbox/helper/plan.hpp"
#include "sandbox/helper/supervisor.hpp"
#include "sandbox/helper/system.hpp"
#include "sandbox/helper/write_watcher.hpp"

namespace engine::sandbox::helper {
namespace {

bool is_spare() {
  struct stat facts{};
  return fstat(plan_descriptor, &facts) == 0 && S_ISSOCK(facts.st_mode);
}

/// Afterwards, a spare has the descriptors with which any other helper starts. False if it is not needed.
bool await_dispatch() {
  const int root = open("/", O_PATH | O_CLOEXEC);
  if (!send_descriptor(plan_descriptor, root)) {
    return false;
  }
  // Each descriptor that arrives gets the lowest free number.
  require(close_range(proxy_descriptor, ~0U, 0) == 0, "close descriptors");
  std::vector<int> given = receive_descriptors(plan_descriptor);
  if (given.size() < 2) {
    return false;
  }
  for (const int place : {plan_descriptor, STDIN_FILENO}) {
    require(dup2(given.back(), place) == place && close(given.back()) == 0, "take a descriptor");
    given.pop_back();
  }
  return true;
}

Plan receive_plan() {
  const bool is_given = lseek(plan_descriptor, 0, SEEK_SET) == 0;
  auto plan = is_given ? decode_plan(read_from(plan_descriptor)) : std::nullopt;
  if (!plan) {
    die("engine-sandbox: only the Engine that it was built with can run this program");
  }
  return std::move(*plan);
}

bool is_control_pipe_closed() {
  pollfd control{.fd = control_descriptor, .events = POLLIN};
  return poll(&control, 1, 0) != 0;
}

[[noreturn]] void execute(Plan& plan) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  clearenv();
  for (std::string& variable : plan.environment) {
    putenv(variable.data());
  }
  std::vector<char*> arguments(plan.arguments.size() + 1);
  for (std::size_t index = 0; index < plan.arguments.size(); ++index) {
    arguments[index] = plan.arguments[index].data();
  }
  execvp(arguments[0], arguments.data());
  const int cause = errno;
  die("cannot run " + plan.arguments[0] + ": " + std::strerror(cause), cause == ENOENT ? 127 : 126);
}

[[noreturn]] void run_child(Plan& plan, const std::optional<WriteWatcher>& watcher) {
  require(setsid() >= 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0, "start a session");
  require(chdir(plan.working_folder.c_str()) == 0, "enter " + plan.working_folder);
  if (plan.confined) {
    confine(plan);
  }
  require(write_to(report_descriptor, {&started_mark, 1}), "report to the Engine");
  if (watcher) {
    watcher->watch_this_process();
  }
  require(close_range(STDERR_FILENO + 1, ~0U, 0) == 0, "close descriptors");
  if (plan.file_operation) {
    // SIGTERM stays blocked, so that a write is not left halfway.
    run_file_operation(plan.arguments);
    _exit(0);
  }
  execute(plan);
}

int run() {
  if (is_spare() && !await_dispatch()) {
    return 0;
  }
  Plan plan = receive_plan();
  change_user(plan);
  Supervisor supervisor;
  if (is_control_pipe_closed()) {
    return 1;
  }
  if (plan.proxied) {
    open_proxy(plan.environment);
  }
  std::optional<WriteWatcher> watcher;
  if (!plan.recorded.empty() || !plan.guarded.empty() || !plan.unwritable.empty()) {
    watcher.emplace(plan);
  }
  const pid_t child = fork();
  require(child >= 0, "start a process");
  if (child == 0) {
    run_child(plan, watcher);
  }
  if (watcher) {
    watcher->begin();
  }
  const int exit_code = supervisor.supervise(child, watcher ? &*watcher : nullptr);
  if (watcher) {
    watcher->finish();
  }
  write_to(report_descriptor, std::string{ended_mark, static_cast<char>(exit_code)});
  if (watcher) {
    // The Engine does not wait for this.
    watcher->sync();
  }
  return exit_code;
}

void run_joined(const char* socket, char** program) {
  join_network_of(static_cast<int>(std::strtol(socket, nullptr, 10)));
  require(execv(program[0], program) == 0, std::string("run ") + program[0]);
}

}  // namespace
}  // namespace engine::sandbox::helper

int main(int count, char** arguments) {
  if (count > 3 && arguments[1] == engine::sandbox::helper::join_option) {
    engine::sandbox::helper::run_joined(arguments[2], arguments + 3);
  }
  return engine::sandbox::helper::run();
}
