#pragma once

#include "builtins/unattended_command.hpp"
#include "hooks/hook_reply.hpp"

namespace engine::hooks {

/// One run of a hook.
struct HookRun {
  const HookFile& file;
  const Hook& hook;
  const json::object& input;
  const permissions::Requester& requester;
  std::stop_token stop;
};

/// Runs handlers: commands in the sandbox, and HTTP calls from the Engine.
class HookRunner {
 public:
  HookRunner(builtins::CommandRunner& commands, sandbox::Gateway& gateway,
             std::map<std::string, std::string> variables)
      : commands_(commands), gateway_(gateway), variables_(std::move(variables)) {}

  /// `writes` may be null.
  Async<Result<HookReply>> run(HookRun run, sandbox::WriteObserver* writes);
  /// Removes the /tmp and home of the task's hooks.
  void drop_task(std::string_view task_id);

 private:
  Async<Result<HookReply>> run_command(HookRun run, sandbox::WriteObserver* writes);
  Async<Result<HookReply>> post(HookRun run);

  builtins::CommandRunner& commands_;
  sandbox::Gateway& gateway_;
  std::map<std::string, std::string> variables_;
};

}  // namespace engine::hooks
