#pragma once

#include <map>

#include "agent/extension.hpp"

namespace engine::instructions {

/// What a search for skills in a conversation has learned. It has no text, since that may yet be forgotten.
struct SkillSearch {
  /// The message from which it went back.
  std::int64_t leaf = 0;
  /// The last result of each round that may have loaded a skill, newest first.
  std::vector<std::int64_t> round_ends;
};

/// A skill's text joins the conversation as a tool's result, which a compaction clears or summarises. This
/// puts the text back on the newest message, so that the model goes on following it.
class SkillsInUse : public agent::Extension {
 public:
  Async<> add_context(agent::Turn& turn) override;

 private:
  /// By the task's key. With these, a long conversation is not read again for each of its compactions.
  std::map<std::int64_t, SkillSearch> last_searches_;
};

}  // namespace engine::instructions
