#pragma once

#include <string>

namespace engine::cli::terminal {

struct ClientOptions {
  /// Empty for the address in the settings.
  std::string url;
  /// Empty for a new task.
  std::string task;
  std::string agent;
  bool thinking = false;
  /// How long to keep trying after the connection drops.
  unsigned reconnect_seconds = 30;
};

// Both return the exit status: 0, 1 after an error, or 130 after a cancel. Bad settings throw.

/// `engine ask`: one turn.
int ask(const ClientOptions& options, const std::string& message);
/// `engine chat`: a turn for each line of standard input.
int chat(const ClientOptions& options);

struct RewindOptions {
  /// Empty for the address in the settings.
  std::string url;
  std::string task;
  /// With neither of these, the task's user messages are listed.
  std::string message_id;
  std::string undo;
  bool dry_run = false;
  bool force = false;
};

/// `engine rewind`. A refusal or a failure throws.
void rewind(const RewindOptions& options);

}  // namespace engine::cli::terminal
