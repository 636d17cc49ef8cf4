#include <fmt/format.h>

#include "base/task_group.hpp"
#include "connectors/transports/duplex.hpp"
#include "connectors/transports/transports.hpp"
#include "sandbox/sandbox.hpp"
#include "sandbox/sandboxed_process.hpp"

namespace engine::connectors::mcp {

namespace {

/// How long a server has to exit by itself once its input or output has closed.
constexpr Duration grace = std::chrono::seconds(1);

class Stdio final : public Duplex {
 public:
  Stdio(Executor executor, std::unique_ptr<sandbox::SandboxedProcess> process, std::shared_ptr<Inbox> inbox)
      : Duplex(std::move(inbox)),
        reader(executor),
        process_(std::move(process)),
        ending_(std::move(executor), {}) {}

  static Async<> run(std::shared_ptr<Stdio> self) {
    std::vector<Async<>> jobs;
    jobs.push_back(self->read_messages());
    jobs.push_back(self->read_errors());
    jobs.push_back(self->await_exit());
    co_await run_together(std::move(jobs));
    const std::string words = excerpt_of(self->last_errors_);
    self->inbox().close(
        {.message = fmt::format("its process ended with the exit code {}{}{}", self->exit_code_,
                                words.empty() ? "" : "; its last words: ", words)});
  }

  Async<> close() override {
    begin_shutdown();
    co_await reader.join();
  }

  TaskGroup reader;

 private:
  Async<> write(std::string text) override {
    text += '\n';
    if (!co_await process_->input().write(std::move(text))) {
      begin_shutdown();
    }
  }

  void begin_shutdown() {
    if (!std::exchange(shutting_down_, true)) {
      process_->input().close();
      ending_.stop_after(grace);
    }
  }

  Async<> read_messages() {
    std::string line;
    while (!inbox().closed()) {
      const std::string bytes = co_await process_->output().read();
      if (bytes.empty()) {
        co_await inbox().receive(line);
        break;
      }
      std::string_view rest = bytes;
      for (std::size_t end = 0; (end = rest.find('\n')) != std::string_view::npos;
           rest.remove_prefix(end + 1)) {
        line += rest.substr(0, end);
        const std::string whole = std::exchange(line, {});
        co_await inbox().receive(whole);
      }
      line += rest;
      if (line.size() > max_message_bytes) {
        inbox().close(oversize_fault());
      }
    }
    begin_shutdown();
  }

  /// Keeps the last whole lines, to explain an exit.
  Async<> read_errors() {
    constexpr std::size_t kept = 1000;
    for (std::string bytes; !(bytes = co_await process_->errors().read()).empty();) {
      last_errors_ += bytes;
      if (last_errors_.size() > kept) {
        last_errors_.erase(0, last_errors_.find('\n', last_errors_.size() - kept));
      }
    }
  }

  Async<> await_exit() { exit_code_ = co_await process_->wait(ending_.token()); }

  std::unique_ptr<sandbox::SandboxedProcess> process_;
  StopScope ending_;
  std::string last_errors_;
  int exit_code_ = 0;
  bool shutting_down_ = false;
};

}  // namespace

Async<Opened> open_stdio(sandbox::Sandbox& sandbox, sandbox::Launch launch, std::shared_ptr<Inbox> inbox,
                         std::stop_token stop) {
  const Executor executor = co_await boost::asio::this_coro::executor;
  auto process = co_await sandbox.start(std::move(launch), std::move(stop));
  if (!process) {
    co_return fault(FaultKind::connection, "it could not be started: " + process.error().message);
  }
  const auto transport = std::make_shared<Stdio>(executor, std::move(*process), std::move(inbox));
  transport->reader.spawn(Stdio::run(transport));
  co_return transport;
}

}  // namespace engine::connectors::mcp
