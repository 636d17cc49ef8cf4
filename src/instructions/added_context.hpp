#pragma once

#include "agent/turn.hpp"

namespace engine::instructions {

/// Whether the history has been made shorter, or rewritten after that, since the model last replied.
bool is_newly_compacted(const journal::History& history);

/// Puts instructions on a turn's newest message, unless the model is shown them already. Together they take
/// at most an eighth of the window, which is less than a compaction frees.
class AddedContext {
 public:
  explicit AddedContext(agent::Turn& turn);

  /// The model gets `reminder` in place of a text that does not fit.
  void add(ContextBlock block, std::string reminder);
  void commit();

 private:
  agent::Turn& turn_;
  std::size_t room_;
  std::vector<ContextBlock> blocks_;
};

}  // namespace engine::instructions
