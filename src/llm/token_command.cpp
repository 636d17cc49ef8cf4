#include "llm/token_command.hpp"

#include <algorithm>
#include <csignal>

#include <boost/asio/this_coro.hpp>
#include <fcntl.h>
#include <fmt/format.h>

#include "base/text.hpp"
#include "net/child_process.hpp"
#include "net/pipe.hpp"

namespace engine::llm {
namespace {

/// The clouds' tokens last an hour. One that ends sooner is replaced when it is refused.
constexpr std::chrono::minutes token_lifetime(30);
constexpr std::chrono::seconds max_run_time(30);
constexpr std::size_t max_output_bytes = 16'384;
constexpr std::size_t max_quoted_bytes = 500;

std::unexpected<Failure> command_failure(std::string_view problem) {
  return std::unexpected(Failure{FailureKind::auth, fmt::format("LLM_TOKEN_COMMAND {}", problem)});
}

Async<> read_to_end(net::Pipe pipe, std::string& text, std::stop_token stop) {
  while (text.size() <= max_output_bytes) {
    const std::string chunk = co_await pipe.read(stop);
    if (chunk.empty()) {
      break;
    }
    text += chunk;
  }
}

Async<Attempted<std::string>> run_command(const LlmSettings& settings, std::stop_token stop) {
  const Executor executor = co_await boost::asio::this_coro::executor;
  auto output_pipe = net::make_pipe();
  auto error_pipe = net::make_pipe();
  if (!output_pipe || !error_pipe) {
    co_return command_failure("could not start: " + (output_pipe ? error_pipe : output_pipe).error().message);
  }
  net::ProcessSpec spec{.arguments = {"/bin/sh", "-c", settings.token_command},
                        .environment = settings.token_environment};
  spec.descriptors.emplace_back(open("/dev/null", O_RDONLY | O_CLOEXEC));
  spec.descriptors.push_back(std::move(output_pipe->write));
  spec.descriptors.push_back(std::move(error_pipe->write));
  auto process = net::ChildProcess::start(executor, std::move(spec));
  if (!process) {
    co_return command_failure("could not start: " + process.error().message);
  }

  StopScope limit(executor, stop);
  limit.stop_after(max_run_time);
  std::string output;
  std::string errors;
  std::vector<Async<>> reads;
  reads.push_back(read_to_end(net::Pipe(executor, std::move(output_pipe->read)), output, limit.token()));
  reads.push_back(read_to_end(net::Pipe(executor, std::move(error_pipe->read)), errors, limit.token()));
  co_await run_together(std::move(reads));
  const std::optional<int> exit_code = co_await process->wait(limit.token());
  if (!exit_code) {
    process->send_signal(SIGKILL);
    co_return command_failure(fmt::format("did not end within {} seconds", max_run_time.count()));
  }
  if (*exit_code != 0) {
    co_return command_failure(fmt::format("ended with code {}: {}", *exit_code,
                                          to_valid_utf8(tail_of(trim(errors), max_quoted_bytes))));
  }
  const std::string_view token = trim(without_bom(output));
  const auto is_visible = [](char character) { return character > ' ' && character <= '~'; };
  if (token.empty() || token.size() > max_output_bytes || !std::ranges::all_of(token, is_visible)) {
    co_return command_failure("must print one token and nothing else");
  }
  co_return std::string(token);
}

}  // namespace

Async<Attempted<std::string>> TokenCommand::token(std::stop_token stop) {
  const auto lock = co_await one_run_.lock();
  if (std::chrono::steady_clock::now() < fresh_until_) {
    co_return current_;
  }
  auto printed = CO_TRY(co_await run_command(settings_, stop));
  if (printed != current_) {
    secrets_.remove(previous_);
    previous_ = std::exchange(current_, printed);
    secrets_.add(current_);
  }
  fresh_until_ = std::chrono::steady_clock::now() + token_lifetime;
  co_return current_;
}

void TokenCommand::discard(const std::string& token) {
  if (token == current_) {
    fresh_until_ = {};
  }
}

}  // namespace engine::llm
