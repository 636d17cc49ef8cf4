#include "rewind/checkpointing.hpp"

#include "agent/turn.hpp"
#include "base/text.hpp"
#include "rewind/rewind_store.hpp"

namespace engine::rewind {
namespace {

constexpr std::size_t max_files_listed = 1000;

workspace::TaskPosition position_of(agent::Turn& turn) {
  const journal::TurnLog& log = *turn.root().log;
  return {.task = log.task().key, .turn = log.turn().key, .message = log.task().leaf.value()};
}

}  // namespace

Async<> Checkpointing::prepare(agent::Turn& turn) {
  if (turn.parent == nullptr) {
    co_await store_writes(turn);
  }
}

Async<> Checkpointing::before_model(agent::Turn& turn) {
  // A rewind can go back to a message that steered the turn.
  const bool has_replied = !turn.state().last_reply_id.empty();
  if (turn.parent == nullptr && has_replied &&
      turn.log->history().entries.back().message->role == Role::user) {
    co_await store_writes(turn);
  }
}

Async<> Checkpointing::before_tool(agent::Turn& turn, agent::ToolUse& use) {
  if (const tools::Footprint& footprint = use.review.footprint; footprint.may_write()) {
    use.writes = co_await checkpoints_.record(position_of(turn), footprint.writes_unrecorded, use.stop);
  }
}

void Checkpointing::on_dispatch(agent::Turn& turn, const agent::ToolUse& use) {
  if (use.review.irreversible) {
    const workspace::TaskPosition position = position_of(turn);
    RewindStore(turn.journal.brain.database())
        .note_call(position.task, position.message, {use.call.id, use.call.name});
  }
}

Async<> Checkpointing::after_tool(agent::Turn& turn, agent::ToolUse& use, ToolOutput& /*output*/) {
  if (use.writes) {
    use.writes.reset();
    co_await store_writes(turn);
  }
}

Async<> Checkpointing::before_end(agent::Turn& turn, agent::Outcome& outcome) {
  co_await store_writes(turn);
  if (auto* completed = std::get_if<event::TurnCompleted>(&outcome)) {
    const std::vector<std::string> paths = co_await checkpoints_.files_changed(position_of(turn));
    completed->files_changed.clear();
    for (const std::string& path : paths | std::views::take(max_files_listed)) {
      completed->files_changed.emplace_back(to_valid_utf8(path));
    }
    if (paths.size() > max_files_listed) {
      completed->files_omitted = paths.size() - max_files_listed;
    }
  }
}

Async<> Checkpointing::store_writes(agent::Turn& turn) {
  return checkpoints_.advance(position_of(turn));
}

}  // namespace engine::rewind
