#pragma once

// recall/ exists so that a turn knows what earlier ones learned. It puts the soul, rules, notes and memories
// before the model, remembers each turn's messages, and gives the model tools for memory. forgetting/ erases
// an item from every place to which it was recalled.

#include <map>

#include "agent/extension.hpp"
#include "memory/memory.hpp"

namespace engine::recall {

/// All that it adds to a request is stored before it is sent, and is the same in every later request.
class Recall : public agent::Extension {
 public:
  Recall(memory::Memory& memory, journal::Journal& journal) : memory_(memory), journal_(journal) {}

  /// Ends the system prompt with the soul as it was at the task's first turn.
  Async<> prepare(agent::Turn& turn) override;
  Async<> preview(agent::Turn& turn) override;
  /// While recall is off, the model is not shown what earlier turns recalled either.
  Async<> before_model(agent::Turn& turn) override;
  /// A new message of the user gets the working notes and the memories that its history does not show yet.
  /// After a compaction, the newest message gets the notes again. A sub-agent gets only the rules.
  Async<> add_context(agent::Turn& turn) override;
  Async<> before_end(agent::Turn& turn, agent::Outcome& outcome) override;
  void on_close(agent::Turn& turn) override;

 private:
  memory::Memory& memory_;
  journal::Journal& journal_;
  /// By the key of a turn that is ending, the last of its messages that is remembered already.
  std::map<std::int64_t, std::int64_t> stored_ahead_;
};

}  // namespace engine::recall
