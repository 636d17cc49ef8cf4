#pragma once

#include <stop_token>
#include <string>

#include "base/async.hpp"
#include "base/error.hpp"
#include "net/url.hpp"

namespace engine::builtins {

/// Runs `html_to_text` in a process of its own, with limits on time and memory, so that no page can hold up
/// or bring down the Engine. The process is this program, started with `command`.
class PageReader {
 public:
  static constexpr const char* command = "read-page";

  explicit PageReader(Executor executor) : executor_(std::move(executor)) {}

  /// Two pages are read at a time, and others wait.
  Async<Result<std::string>> read(std::string html, net::Url address, std::stop_token stop);

  /// Runs in the child process. It reads a URL on one line and then HTML, and prints the text.
  static void serve_command();

 private:
  Async<Result<std::string>> run_process(std::string input, std::stop_token stop);

  Executor executor_;
  int running_ = 0;
  Signal process_ended_;
};

}  // namespace engine::builtins
