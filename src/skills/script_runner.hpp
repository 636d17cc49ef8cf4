#pragma once

#include <memory>

#include "base/worker_pool.hpp"
#include "catalog/skill.hpp"
#include "sandbox/sandbox.hpp"
#include "tools/tool.hpp"

namespace engine::skills {

/// Runs the programs of skills and of `command` tools in the sandbox. Each starts in the first root, with
/// JSON on its standard input. On success its standard output is the result.
class ScriptRunner {
 public:
  /// `folder` is the runner's own, and is emptied on first use.
  ScriptRunner(sandbox::Sandbox& sandbox, WorkerPool& workers, fs::path folder)
      : sandbox_(sandbox), workers_(workers), folder_(std::move(folder)) {}

  Async<ToolOutput> run_program(sandbox::Launch launch, json::object input, tools::CallContext context);

  /// Runs the script that `input.script` names, with `input.arguments`. It finds a read-only copy of the
  /// skill's files in $SKILL_DIR.
  Async<ToolOutput> run_script(std::shared_ptr<const catalog::Skill> skill, json::object input,
                               tools::CallContext context);

 private:
  sandbox::Sandbox& sandbox_;
  WorkerPool& workers_;
  fs::path folder_;
  bool is_emptied_ = false;
};

/// The script that runs when none is named: the only one, or one called `main`. Empty if there is none.
std::string default_script(const catalog::Skill& skill);

/// The schema of `run_script`'s input.
json::object script_input_schema(const catalog::Skill& skill);

}  // namespace engine::skills
