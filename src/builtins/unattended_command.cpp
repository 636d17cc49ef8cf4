#include "builtins/unattended_command.hpp"

#include "sandbox/network/proxy.hpp"

namespace engine::builtins {
namespace {

Async<Result<>> refuse_host(net::Url /*url*/, std::stop_token /*stop*/) {
  co_return fail(
      ErrorCode::permission_denied,
      "a hook or a check cannot ask for permission: name the host in a network rule or NETWORK_ALLOWLIST");
}

Async<> run_into(sandbox::Sandbox& sandbox, sandbox::Command command, Result<sandbox::CommandResult>& result,
                 std::stop_token stop) {
  result = co_await sandbox.run(std::move(command), std::move(stop));
}

}  // namespace

Async<Result<sandbox::CommandResult>> UnattendedCommands::run(sandbox::Command command,
                                                              permissions::Requester requester,
                                                              std::stop_token stop) {
  auto limits = CO_TRY(co_await policy_.limits_for(requester));
  command.launch.limits = std::move(limits);
  command.launch.read_paths.emplace_back("/etc/ssl/certs");
  const auto proxy = std::make_shared<sandbox::Proxy>(gateway_, policy_.host_rules_for(std::move(requester)));
  command.proxy = proxy;
  Result<sandbox::CommandResult> result;
  co_await proxy->gate().ask_during(run_into(sandbox_, std::move(command), result, stop), refuse_host, stop);
  if (result) {
    sandbox::CapturedOutput& errors = result->errors;
    proxy->gate().move_notes_to(errors.tail.empty() ? errors.head : errors.tail);
  }
  co_return result;
}

}  // namespace engine::builtins
