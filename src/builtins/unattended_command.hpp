#pragma once

#include "permissions/policy.hpp"
#include "sandbox/sandbox.hpp"

namespace engine::builtins {

/// Runs the commands that the product gives, such as hooks and checks.
class CommandRunner {
 public:
  virtual ~CommandRunner() = default;

  virtual Async<Result<sandbox::CommandResult>> run(sandbox::Command command,
                                                    permissions::Requester requester,
                                                    std::stop_token stop) = 0;
  /// Removes the /tmp and home of the commands that had this `task_id`.
  virtual void drop_folders(std::string_view task_id) = 0;
};

/// Nobody is asked about these commands: they reach the hosts that need no permission, and denied paths are
/// closed to them. Their standard error also names the hosts that they could not reach.
class UnattendedCommands : public CommandRunner {
 public:
  UnattendedCommands(sandbox::Sandbox& sandbox, sandbox::Gateway& gateway, permissions::Policy& policy)
      : sandbox_(sandbox), gateway_(gateway), policy_(policy) {}

  Async<Result<sandbox::CommandResult>> run(sandbox::Command command, permissions::Requester requester,
                                            std::stop_token stop) override;
  void drop_folders(std::string_view task_id) override { sandbox_.drop_task(task_id); }

 private:
  sandbox::Sandbox& sandbox_;
  sandbox::Gateway& gateway_;
  permissions::Policy& policy_;
};

}  // namespace engine::builtins
