#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "sandbox/launch.hpp"

namespace engine::sandbox {

class Proxy;

/// How much of a stream is kept.
struct OutputLimit {
  std::size_t head = 12'000;
  std::size_t tail = 12'000;
};

/// Is told how a command's screens change, in the form of `Screen::take_news`.
class OutputWatcher {
 public:
  virtual ~OutputWatcher() = default;

  virtual void on_output(std::string_view news) = 0;
  virtual void on_errors(std::string_view news) = 0;
};

/// Makes a command's output what a terminal would show (screen.hpp).
struct Display {
  /// Recognises a secret, so that none is left half overwritten. It may be null.
  std::function<bool(std::string_view)> holds_secret;
  /// May be null. It must outlive the command.
  OutputWatcher* watcher = nullptr;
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
  /// Without one, the output is kept byte for byte.
  std::optional<Display> display;
  /// For a job: its standard input is a pipe that stays open, and `input` is unused.
  bool is_interactive = false;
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
