#pragma once

#include <cstdint>
#include <string>

#include "sandbox/launch.hpp"

namespace engine::sandbox {

class Proxy;

/// How much of a stream is kept.
struct OutputLimit {
  std::size_t head = 12'000;
  std::size_t tail = 12'000;
};

/// A program that is run to its end.
struct Command {
  Launch launch;
  /// Its standard input.
  std::string input;
  Duration timeout = std::chrono::minutes(2);
  OutputLimit limit;
  /// Ends the command once its standard output is past the limit.
  bool end_when_full = false;
  /// The command's only route out. With a proxy, it shares a network with its task's jobs. Unused with
  /// SANDBOX_MODE=landlock.
  std::shared_ptr<Proxy> proxy;
};

/// The start and end of a stream, as bytes.
struct CapturedOutput {
  std::string head;
  std::uint64_t omitted = 0;
  std::string tail;
  /// Where the task's later commands find the stream, if part of it was omitted and it could be saved.
  fs::path saved_as;
  std::uint64_t saved_bytes = 0;

  /// Valid UTF-8 without NUL. A gap is marked with its size and with how to read it.
  [[nodiscard]] std::string text() const;
};

/// Only a job is seen `running`.
enum class Ending { exited, timed_out, cancelled, output_full, scratch_full, running };

struct CommandResult {
  Ending ending = Ending::exited;
  /// As a shell reports it: 128 + N after signal N.
  int exit_code = 0;
  CapturedOutput output;
  CapturedOutput errors;
  /// With `scratch_full`: why, and what was removed.
  std::string scratch_problem;
};

}  // namespace engine::sandbox
