#pragma once

#include "agent/extension.hpp"

namespace engine::instructions {

/// A skill's text joins the conversation as a tool's result, which a compaction clears or summarises. This
/// puts the text back on the newest message, so that the model goes on following it.
class SkillsInUse : public agent::Extension {
 public:
  Async<> add_context(agent::Turn& turn) override;
};

}  // namespace engine::instructions
