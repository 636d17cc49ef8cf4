#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "net/child_process.hpp"
#include "net/pipe.hpp"

namespace engine::sandbox {

/// A program under the helper's supervision. When it ends, so does all that it started. Destroying this ends
/// it too, and so does the Engine's death.
class SandboxedProcess {
 public:
  /// The Engine's ends of the pipes to the helper.
  struct Pipes {
    net::Pipe input;
    net::Pipe output;
    net::Pipe errors;
    net::Pipe report;
    FileDescriptor control;
    FileDescriptor proxy;
  };

  SandboxedProcess(net::ChildProcess child, Pipes pipes)
      : child_(std::move(child)), pipes_(std::move(pipes)) {}

  /// Starts a helper. `spec` has its descriptors (helper/plan.hpp), with gaps for the two outputs, the
  /// control pipe and the report.
  static Result<std::unique_ptr<SandboxedProcess>> spawn(const Executor& executor, net::ProcessSpec spec);
  /// Gives it the Engine's ends of the program's standard input and of the proxy's socket. Either may be
  /// closed.
  void attach(net::Pipe input, FileDescriptor proxy);

  net::Pipe& input() { return pipes_.input; }
  /// Keep reading both: a full pipe holds the program up.
  net::Pipe& output() { return pipes_.output; }
  net::Pipe& errors() { return pipes_.errors; }

  /// Whether the program got as far as running. If not, it has ended, and `errors` has the cause.
  Async<bool> wait_for_start(std::stop_token stop);

  /// Waits until the whole tree has ended, and gives the program's exit code. `stop` ends it: SIGTERM, and
  /// SIGKILL 200 ms later. One caller may wait at a time.
  Async<int> wait(std::stop_token stop = {});

  /// The socket on which it expects its proxy, if it was launched with one. Call it once, after the start.
  [[nodiscard]] FileDescriptor take_proxy_socket() const;
  /// Stops or continues the whole tree. It needs bubblewrap.
  void set_paused(bool paused) const;

  /// Holds on to something for as long as this exists.
  void keep(std::shared_ptr<void> resource) { kept_ = std::move(resource); }

 private:
  /// False at the end of the report, or on `stop`.
  Async<bool> read_report(std::stop_token stop);
  [[nodiscard]] std::optional<int> reported_exit_code() const;

  net::ChildProcess child_;
  Pipes pipes_;
  std::string report_;
  std::shared_ptr<void> kept_;
};

}  // namespace engine::sandbox
