#pragma once

// hooks/ exists so that a product can put its own checks into every turn without changing the Engine: a guard
// before a call, a linter after an edit, a test before the turn ends. They come from the catalog's
// hooks.json.

#include "agent/extension.hpp"
#include "catalog/catalog.hpp"
#include "hooks/hook_runner.hpp"
#include "hooks/hook_settings.hpp"

namespace engine::hooks {

/// Within a turn, each handler's verdict is committed as it is given, so that a resumed turn does not run
/// that handler again. Calls through /rpc have no journal.
class Hooks : public agent::Extension, public tools::CallHooks {
 public:
  Hooks(HookSettings settings, builtins::CommandRunner& commands, sandbox::Gateway& gateway,
        const permissions::Policy& policy, const security::Secrets& secrets);

  /// It holds from the next event on. The catalog must have been checked.
  void follow(const catalog::Catalog& catalog);

  Async<Verdict> consult(const tools::HookPoint& point) override { return judge(nullptr, point); }
  Async<Verdict> judge_call(agent::Turn& turn, const tools::HookPoint& point) override {
    return judge(&turn, point);
  }
  bool may_replace_output(agent::Turn& turn, const permissions::Call& call) override;

  Async<> prepare(agent::Turn& turn) override;
  Async<> before_model(agent::Turn& turn) override { return judge_messages(turn); }
  Async<> before_compaction(agent::Turn& turn) override;
  Async<> add_context(agent::Turn& turn) override;
  Async<bool> accepts_answer(agent::Turn& turn, agent::Outcome& outcome) override;
  void on_deleted(const journal::Task& task) override { runner_.drop_task(task.id); }

 private:
  struct Occasion;

  [[nodiscard]] bool has_hooks_for(HookEvent event) const;
  [[nodiscard]] bool applies(const Hook& hook, const Occasion& occasion) const;
  [[nodiscard]] bool names(const Hook& hook, const permissions::Call& call,
                           const permissions::Requester& requester) const;
  Async<Verdict> judge(agent::Turn* turn, const tools::HookPoint& point);
  Async<> judge_messages(agent::Turn& turn);
  Async<> start_session(agent::Turn& turn, std::string source);
  /// Runs the hooks that apply, in order.
  Async<Verdict> run_all(Occasion occasion);
  /// Nothing if it was stopped.
  Async<std::optional<Verdict>> run_one(const HookFile& file, const Hook& hook, const Occasion& occasion);
  [[nodiscard]] json::object input_for(const Occasion& occasion) const;

  HookSettings settings_;
  HookRunner runner_;
  const permissions::Policy& policy_;
  const security::Secrets& secrets_;
  std::shared_ptr<const HookFile> file_ = std::make_shared<HookFile>();
};

}  // namespace engine::hooks
