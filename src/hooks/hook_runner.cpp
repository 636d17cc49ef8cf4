#include "hooks/hook_runner.hpp"

#include <fmt/format.h>

#include "base/off_loop.hpp"
#include "base/text.hpp"
#include "sandbox/command_report.hpp"
#include "vault/vault.hpp"

namespace engine::hooks {
namespace {

/// An answer may hold a whole file, in `updatedInput`.
constexpr std::size_t max_answer_bytes = 16U << 20U;

/// Hooks have a /tmp and a home of their own, where the agent cannot plant a start-up file for them. No task
/// has such an id, since it is not UTF-8.
std::string folders_of(std::string_view task_id) {
  return task_id.empty() ? "" : fmt::format("\xFF{}", task_id);
}

std::unexpected<Error> failure(std::string_view cause) {
  return fail(ErrorCode::unavailable, to_valid_utf8(cause));
}

std::unexpected<Error> timed_out(const Hook& hook) {
  return failure(fmt::format("it timed out after {} s", std::chrono::duration<double>(hook.timeout).count()));
}

}  // namespace

Async<Result<HookReply>> HookRunner::run(HookRun run, sandbox::WriteObserver* writes) {
  return std::holds_alternative<HttpHandler>(run.hook.handler) ? post(std::move(run))
                                                               : run_command(std::move(run), writes);
}

void HookRunner::drop_task(std::string_view task_id) {
  commands_.drop_folders(folders_of(task_id));
}

Async<Result<HookReply>> HookRunner::run_command(HookRun run, sandbox::WriteObserver* writes) {
  std::string line = co_await off_loop(bounded_size(run.input), [&] { return dump(run.input) + "\n"; });
  const Workspace& workspace = run.requester.workspace;
  sandbox::Command command{
      .launch = {.arguments = std::get<CommandHandler>(run.hook.handler).arguments,
                 .task_id = folders_of(run.requester.task_id),
                 .environment = {{"CLAUDE_PROJECT_DIR", *workspace.root_of(workspace.cwd)},
                                 {"CLAUDE_PLUGIN_ROOT", run.file.folder}},
                 .read_paths = run.file.read_paths,
                 .writes = writes},
      .input = std::move(line),
      .timeout = run.hook.timeout,
      .limit = {.head = max_answer_bytes, .tail = 0},
      .end_when_full = true};
  const auto result = CO_TRY(co_await commands_.run(std::move(command), run.requester, run.stop));
  if (result.ending == sandbox::Ending::timed_out) {
    co_return timed_out(run.hook);
  }
  HookReply reply{result.output.text(), result.errors.text(), result.exit_code == 2};
  if (result.ending != sandbox::Ending::exited || (result.exit_code != 0 && !reply.blocks)) {
    const std::string cause = sandbox::to_tool_output(result).error.value().message;
    co_return failure(trim(reply.errors).empty() ? cause : fmt::format("{}: {}", cause, trim(reply.errors)));
  }
  co_return reply;
}

Async<Result<HookReply>> HookRunner::post(HookRun run) {
  std::string body = co_await off_loop(bounded_size(run.input), [&] { return dump(run.input); });
  const auto& http = std::get<HttpHandler>(run.hook.handler);
  std::map<std::string, std::string> variables = variables_;
  std::erase_if(variables, [&](const auto& variable) {
    return std::ranges::count(http.variables, variable.first) == 0;
  });
  auto headers = CO_TRY(vault::fill_headers(http.headers, gateway_.secrets.bound(), http.url, variables));
  headers.push_back({"Content-Type", "application/json"});
  const sandbox::SecretSwap secrets(gateway_.secrets.bound(), http.url);
  // The operator chose the address, so it may be a private one.
  net::HttpRequest request{.method = "POST",
                           .url = http.url.text,
                           .headers = std::move(headers),
                           .body = std::move(body),
                           .idle_timeout = std::nullopt,
                           .total_timeout = run.hook.timeout};
  const auto response = co_await gateway_.http.fetch(std::move(request), run.stop, max_answer_bytes);
  if (!response) {
    co_return response.error().kind == net::HttpFailure::timed_out ? timed_out(run.hook)
                                                                   : failure(response.error().message);
  }
  if (response->status / 100 != 2) {
    co_return failure(fmt::format("it answered HTTP {}", response->status));
  }
  co_return co_await off_loop(response->body.size(), [&] {
    return HookReply{.output = to_valid_utf8(secrets.mask(response->body))};
  });
}

}  // namespace engine::hooks
