#include "agent/rewind/turn_checkpoints.hpp"

#include "base/text.hpp"
#include "workspace/checkpoints.hpp"

namespace engine {
namespace {

TaskPosition position_of(Turn& turn) {
  const TurnLog& log = *turn.root().log;
  return {.task = log.task().key, .turn = log.turn().key, .message = log.task().leaf.value()};
}

}  // namespace

Async<std::unique_ptr<WriteObserver>> record_writes(Turn& turn, Footprint footprint, std::stop_token stop) {
  if (!footprint.may_write()) {
    co_return nullptr;
  }
  co_return co_await turn.services.checkpoints.record(position_of(turn), footprint.writes_unrecorded, stop);
}

Async<> store_writes(Turn& turn) {
  return turn.services.checkpoints.advance(position_of(turn));
}

Async<> finish_writing(Turn& turn, Outcome& outcome) {
  co_await store_writes(turn);
  if (auto* completed = std::get_if<event::TurnCompleted>(&outcome)) {
    for (const std::string& path : co_await turn.services.checkpoints.files_changed(position_of(turn))) {
      completed->files_changed.push_back(to_valid_utf8(path));
    }
  }
}

}  // namespace engine
