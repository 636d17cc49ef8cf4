#pragma once

// planning/ exists so that work with several steps keeps its goals in view. The agent or a planner
// sub-agent writes them into the task's working memory, and the agent ticks them off.

#include "agent/extension.hpp"
#include "llm/models.hpp"
#include "memory/memory.hpp"

namespace engine::planning {

/// Offers `plan`, and plans up front.
class Planning : public agent::Extension, public tools::ToolSource {
 public:
  Planning(journal::Journal& journal, memory::Memory& memory, llm::Models& models);

  tools::ToolList tools() override;

  /// Before a turn's first reply: plans a request that plainly has several steps, if the agent has the tool
  /// and the turn is not `direct`. If planning fails, the turn goes on without a plan.
  Async<> prepare(agent::Turn& turn) override;

 private:
  class PlanTool;
  std::shared_ptr<PlanTool> tool_;
};

}  // namespace engine::planning
