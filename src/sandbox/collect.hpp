#pragma once

#include "sandbox/command.hpp"
#include "sandbox/output_capture.hpp"
#include "sandbox/sandboxed_process.hpp"

namespace engine::sandbox {

class Launcher;

/// What can be seen of a command while it runs.
struct CommandProgress {
  /// Tells the watcher, if there is one, what it has not yet been told.
  void report_news();

  bool has_started = false;
  /// A socket in its network, if it has a proxy.
  std::shared_ptr<const FileDescriptor> network;
  OutputCapture output;
  OutputCapture errors;
  OutputWatcher* watcher = nullptr;
  /// Open while an interactive command runs.
  net::Pipe input;
  Signal changed;
};

/// Gathers the output of `command`, which runs as `process`, until it ends, its time is up or `stop` is
/// requested. The result has the output that nobody took from `progress`. All three must outlive the call.
Async<CommandResult> collect(SandboxedProcess& process, const Command& command, CommandProgress& progress,
                             std::optional<SavePlace> place, std::stop_token stop);

/// Runs one of the Engine's own commands and returns the start of its output, or "" if it cannot run.
Async<std::string> output_of(Launcher& launcher, Command command, std::string input);

}  // namespace engine::sandbox
