#include "rewind/checkpointing.hpp"

#include "agent/turn.hpp"
#include "base/text.hpp"
#include "rewind/rewind_store.hpp"

namespace engine {
namespace {

TaskPosition position_of(Turn& turn) {
  const TurnLog& log = *turn.root().log;
  return {.task = log.task().key, .turn = log.turn().key, .message = log.task().leaf.value()};
}

}  // namespace

Async<> Checkpointing::prepare(Turn& turn) {
  if (turn.parent == nullptr) {
    co_await store_writes(turn);
  }
}

Async<> Checkpointing::before_model(Turn& turn) {
  // A rewind can go back to a message that steered the turn.
  const bool has_replied = !turn.state().last_reply_id.empty();
  if (turn.parent == nullptr && has_replied &&
      turn.log->history().entries.back().message->role == Role::user) {
    co_await store_writes(turn);
  }
}

Async<> Checkpointing::before_tool(Turn& turn, ToolUse& use) {
  if (const Footprint& footprint = use.review.footprint; footprint.may_write()) {
    use.writes = co_await checkpoints_.record(position_of(turn), footprint.writes_unrecorded, use.stop);
  }
}

void Checkpointing::on_dispatch(Turn& turn, const ToolUse& use) {
  if (use.review.irreversible) {
    const TaskPosition position = position_of(turn);
    RewindStore(turn.journal.brain.database())
        .note_call(position.task, position.message, {use.call.id, use.call.name});
  }
}

Async<> Checkpointing::after_tool(Turn& turn, ToolUse& use, ToolOutput& /*output*/) {
  if (use.writes) {
    use.writes.reset();
    co_await store_writes(turn);
  }
}

Async<> Checkpointing::before_end(Turn& turn, Outcome& outcome) {
  co_await store_writes(turn);
  if (auto* completed = std::get_if<event::TurnCompleted>(&outcome)) {
    for (const std::string& path : co_await checkpoints_.files_changed(position_of(turn))) {
      completed->files_changed.push_back(to_valid_utf8(path));
    }
  }
}

Async<> Checkpointing::store_writes(Turn& turn) {
  return checkpoints_.advance(position_of(turn));
}

}  // namespace engine
