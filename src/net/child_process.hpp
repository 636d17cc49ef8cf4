#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/async.hpp"
#include "base/files.hpp"

namespace engine::net {

struct ProcessSpec {
  /// The first is the program's path; no search is made.
  std::vector<std::string> arguments;
  /// Each is NAME=value. Nothing is inherited.
  std::vector<std::string> environment;
  /// These become the child's descriptors 0, 1, 2 and so on. It gets no others.
  std::vector<FileDescriptor> descriptors;
};

/// A process in a session of its own, with default signal handling and the usual limit of open files,
/// whatever the Engine has set for itself. It is reaped when it ends. Destroying this handle does not end it.
class ChildProcess {
 public:
  /// Costs the same however large the Engine is: its memory is not copied.
  static Result<ChildProcess> start(const Executor& executor, ProcessSpec spec);

  /// The exit code, or 128 + N after signal N. Nothing if `stop` came first.
  Async<std::optional<int>> wait(std::stop_token stop = {});
  /// Does nothing once the process has ended.
  void send_signal(int number);

 private:
  struct State;
  explicit ChildProcess(std::shared_ptr<State> state) : state_(std::move(state)) {}
  static Async<> reap(std::shared_ptr<State> state);

  std::shared_ptr<State> state_;
};

}  // namespace engine::net
