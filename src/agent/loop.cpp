#include "agent/loop.hpp"

#include "agent/budget.hpp"
#include "agent/conclusion.hpp"
#include "agent/entries.hpp"
#include "agent/model_step.hpp"
#include "agent/planning/planning.hpp"
#include "agent/rewind/turn_checkpoints.hpp"
#include "agent/tool_round.hpp"
#include "agent/turn_setup.hpp"
#include "agent/wind_down.hpp"

namespace engine {
namespace {

constexpr int most_resumes_without_progress = 3;

Error keeps_being_interrupted() {
  return {ErrorCode::internal,
          "The turn was resumed three times without making progress, so it was ended. Send another message "
          "to go on.",
          {{"reason", "resume_limit"}}};
}

/// A call that fails at the very end of a budget does not hide that the budget has ended.
Error cause_of_end(Turn& turn, const Error& failure) {
  if (const auto& last = turn.state().last_step) {
    return error_after(*last);
  }
  return overspent(turn.root().state(), turn.root().options().budget).value_or(failure);
}

void deliver_steers(Turn& turn) {
  Entry entry;
  add_steers(entry, turn.state());
  turn.log->commit(std::move(entry));
}

}  // namespace

// Each round looks only at the fold of the journal and takes the one step that it calls for. Resuming after a
// crash is therefore nothing but running this again.
Async<Outcome> run_loop(Turn& turn) {
  const TurnState& state = turn.state();
  const Budget& budget = turn.root().options().budget;

  if (state.resumes_without_progress > most_resumes_without_progress) {
    co_return keeps_being_interrupted();
  }
  if (auto ready = set_up(turn); !ready) {
    co_return ready.error();
  }
  co_await plan_up_front(turn);
  while (true) {
    if (state.cancel_requested) {
      co_return event::TurnCancelled();
    }
    if (turn.stop.token().stop_requested()) {
      co_return turn.stop.timed_out() ? Outcome(out_of_time(budget)) : event::TurnCancelled();
    }
    if (state.has_open_calls()) {
      co_await run_tool_round(turn);
      continue;
    }
    if (!state.steers.empty()) {
      deliver_steers(turn);
      // So that a rewind can go back to one of these messages.
      co_await store_writes(turn);
    }
    if (state.last_step && !state.tools_off) {
      co_return error_after(*state.last_step);
    }
    if (auto outcome = conclude(turn)) {
      co_return *outcome;
    }
    if (auto limit = wind_down_if_needed(turn)) {
      co_return *limit;
    }
    if (auto replied = co_await ask_model(turn); !replied) {
      co_return cause_of_end(turn, replied.error());
    }
  }
}

}  // namespace engine
