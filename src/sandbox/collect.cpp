#include "sandbox/collect.hpp"

#include "sandbox/launcher.hpp"
#include "sandbox/network/proxy.hpp"

namespace engine::sandbox {
namespace {

/// The most that a pipe can hold.
constexpr std::size_t max_pipe = 1U << 20U;
/// A few bytes of escape sequences can fill a line, so a screen gets its output in small pieces.
constexpr std::size_t slice_bytes = 8U << 10U;

/// Once the tree has `ended`, takes what is left in the pipe without waiting for its last writer to close it.
Async<> drain(net::Pipe& pipe, OutputCapture& capture, CommandProgress& progress, std::stop_token ended,
              StopScope* stop_when_full) {
  std::size_t read_after_end = 0;
  while (read_after_end <= max_pipe) {
    const std::string bytes = co_await pipe.read(ended);
    if (bytes.empty()) {
      break;
    }
    for (std::size_t start = 0; start < bytes.size(); start += slice_bytes) {
      capture.add(std::string_view(bytes).substr(start, slice_bytes));
      progress.report_news();
    }
    progress.changed.notify_all();
    read_after_end += ended.stop_requested() ? bytes.size() : 0;
    if (stop_when_full != nullptr && capture.is_past_limit()) {
      stop_when_full->request_stop();
    }
  }
}

Async<> await_end(SandboxedProcess& process, StopScope& watchdog, std::stop_source& ended,
                  CommandResult& result) {
  result.exit_code = co_await process.wait(watchdog.token());
  if (watchdog.token().stop_requested()) {
    result.ending = watchdog.timed_out() ? Ending::timed_out : Ending::cancelled;
  }
  ended.request_stop();
}

/// Pauses and resumes a command's processes together with its timeout.
class Pauser {
 public:
  Pauser(const SandboxedProcess& process, StopScope& watchdog, Duration limit)
      : process_(process), watchdog_(watchdog), left_(limit) {}

  void operator()(bool paused) {
    constexpr std::chrono::years never(100);
    if (watchdog_.token().stop_requested()) {
      return;
    }
    const auto now = std::chrono::steady_clock::now();
    if (paused) {
      left_ -= std::chrono::floor<Duration>(now - since_);
    }
    since_ = now;
    watchdog_.stop_after(paused ? never : left_);
    process_.set_paused(paused);
  }

 private:
  const SandboxedProcess& process_;
  StopScope& watchdog_;
  Duration left_;
  std::chrono::steady_clock::time_point since_ = std::chrono::steady_clock::now();
};

}  // namespace

void CommandProgress::report_news() {
  if (watcher != nullptr) {
    watcher->on_output(output.take_news());
    watcher->on_errors(errors.take_news());
  }
}

Async<CommandResult> collect(SandboxedProcess& process, const Command& command, CommandProgress& progress,
                             std::optional<SavePlace> place, std::stop_token stop) {
  StopScope watchdog(co_await boost::asio::this_coro::executor, stop);
  watchdog.stop_after(command.timeout);
  OutputCapture& output = progress.output = OutputCapture(command.limit, place, command.display);
  OutputCapture& errors = progress.errors = OutputCapture(command.limit, place, command.display);
  progress.watcher = command.display ? command.display->watcher : nullptr;
  if (command.is_interactive) {
    progress.input = std::move(process.input());
  }
  std::stop_source ended;
  CommandResult result;

  std::vector<Async<>> jobs;
  jobs.push_back(drain(process.output(), output, progress, ended.get_token(),
                       command.end_when_full ? &watchdog : nullptr));
  jobs.push_back(drain(process.errors(), errors, progress, ended.get_token(), nullptr));
  jobs.push_back(await_end(process, watchdog, ended, result));
  if (FileDescriptor socket = process.take_proxy_socket(); socket.is_open()) {
    progress.network = std::make_shared<FileDescriptor>(std::move(socket));
    jobs.push_back(command.proxy->serve(*progress.network, Pauser(process, watchdog, command.timeout),
                                        ended.get_token()));
  }
  progress.has_started = true;
  progress.changed.notify_all();
  co_await run_together(std::move(jobs));
  progress.network.reset();
  progress.input.close();

  if (command.end_when_full && output.is_past_limit() && !stop.stop_requested()) {
    result.ending = Ending::output_full;
  }
  result.output = output.take();
  result.errors = errors.take();
  co_return result;
}

Async<std::string> output_of(Launcher& launcher, Command command, std::string input) {
  const auto process = co_await launcher.start(command.launch, std::nullopt, std::move(input), {});
  if (!process) {
    co_return "";
  }
  CommandProgress progress;
  co_return (co_await collect(**process, command, progress, std::nullopt, {})).output.head;
}

}  // namespace engine::sandbox
