// The part of Coordinator that shows what a task's model is sent.

#include "agent/context/compaction.hpp"
#include "agent/context/history_work.hpp"
#include "agent/coordinator.hpp"
#include "agent/loop.hpp"
#include "agent/steps.hpp"

namespace engine::agent {
namespace {

/// Nothing if the task has been deleted. While `row` is open, all reads see the same state of the brain.
std::optional<journal::History> read_history(brain::Database& reader, std::int64_t task) {
  journal::MessageStore messages(reader);
  brain::Rows row = reader.query("SELECT leaf FROM tasks WHERE key = ?", {task});
  if (!row.next()) {
    return std::nullopt;
  }
  return row.is_null(0) ? journal::History() : messages.history(row.integer(0));
}

Async<ModelContext> context_of_turn(Turn& turn) {
  // A running turn may end at the first wait, so all that is needed of it is taken before.
  const journal::History history = turn.log->history();
  const std::int64_t prefix_tokens = prefix_tokens_of(turn);
  ModelContext context{.model = turn.model()};
  context.request = co_await request_for(turn);
  context.tokens =
      co_await off_loop(weight_of_history(history), [&] { return measure(history, prefix_tokens).tokens; });
  co_return context;
}

}  // namespace

Async<Result<ModelContext>> Coordinator::context_of(std::string task_id) {
  while (true) {
    if (Turn* running = running_turn(task_id); running != nullptr && running->phase != TurnPhase::preparing) {
      co_return co_await context_of_turn(*running);
    }
    auto task = journal_.tasks.find(task_id);
    if (!task) {
      co_return journal::no_such_task(task_id);
    }
    const std::int64_t erasures = journal_.erasures;
    auto history = co_await journal_.brain.read(
        [&](brain::Database& reader) { return read_history(reader, task->key); });
    if (!history || journal_.erasures != erasures) {
      continue;
    }
    auto latest = journal_.turns.latest(task->key).value_or(journal::StoredTurn());
    const auto turn = loop_.make_turn(
        journal::TurnLog::draft(journal_, std::move(*task), std::move(latest), std::move(*history)),
        background_.executor());
    CO_TRY(co_await loop_.preview(*turn));
    if (journal_.erasures == erasures) {
      co_return co_await context_of_turn(*turn);
    }
  }
}

}  // namespace engine::agent
