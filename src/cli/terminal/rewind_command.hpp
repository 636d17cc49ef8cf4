#pragma once

#include <string>

namespace engine::cli::terminal {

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
