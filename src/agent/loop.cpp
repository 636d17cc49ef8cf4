#include "agent/loop.hpp"

#include "agent/budget.hpp"
#include "agent/clean_up.hpp"
#include "agent/entries.hpp"
#include "agent/spans.hpp"
#include "agent/steps.hpp"
#include "base/off_loop.hpp"

namespace engine::agent {
namespace {

constexpr int max_resumes_without_progress = 3;

Error resume_limit_error() {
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
  return spending_error(turn.root().state(), turn.root().options().budget).value_or(failure);
}

Outcome outcome_of_halt(const Turn& turn, const journal::record::Halted& halted) {
  if (halted.is_refusal) {
    return Error{ErrorCode::permission_denied, halted.reason};
  }
  event::TurnCompleted completed{.message_id = turn.state().last_reply_id};
  mark_stopped_by_hook(completed, halted.reason);
  return completed;
}

/// The outcome of a turn that may take no further step.
std::optional<Outcome> interruption_of(Turn& turn) {
  if (turn.state().cancel_requested) {
    return event::TurnCancelled();
  }
  if (turn.stop.token().stop_requested()) {
    return turn.stop.timed_out() ? Outcome(out_of_time(turn.root().options().budget))
                                 : event::TurnCancelled();
  }
  if (const auto& halted = turn.root().state().halted) {
    return turn.parent == nullptr ? outcome_of_halt(turn, *halted) : event::TurnCancelled();
  }
  return std::nullopt;
}

void deliver_steers(Turn& turn) {
  journal::Entry entry;
  add_steers(entry, turn.state());
  turn.log->commit(std::move(entry));
}

}  // namespace

std::unique_ptr<Turn> Loop::make_turn(std::unique_ptr<journal::TurnLog> log, const Executor& executor,
                                      const std::stop_token& stop) {
  journal::Journal& journal = log->journal();
  SpanContext span = SpanContext::root(log->task().id, log->turn().id, log->turn().options.caller);
  // A turn that fails before it is set up is still remembered, and only as its task allows.
  MemoryAccess memory = log->task().memory;
  // NOLINTNEXTLINE(modernize-make-unique): a Turn cannot be moved, so make_unique cannot be given one.
  return std::unique_ptr<Turn>(new Turn{.loop = *this,
                                        .settings = settings_,
                                        .journal = journal,
                                        .models = models_,
                                        .sink = sink_,
                                        .executor = executor,
                                        .log = std::move(log),
                                        .stop = StopScope(executor, stop),
                                        .span = std::move(span),
                                        .memory = std::move(memory)});
}

Async<Outcome> Loop::run(Turn& turn) {
  sink_.begin_span(span_of(turn, nullptr));
  const Result<> prepared = co_await prepare(turn);
  turn.phase = TurnPhase::working;
  Outcome outcome;
  while (turn.phase == TurnPhase::working) {
    outcome = prepared ? co_await take_steps(turn) : prepared.error();
    if (turn.parent != nullptr) {
      break;
    }
    if (!std::holds_alternative<event::TurnCompleted>(outcome) || turn.state().halted) {
      turn.phase = TurnPhase::ending;
    }
    co_await announce_end(turn, outcome);
    if (turn.state().steers.empty()) {
      turn.phase = TurnPhase::ending;
    }
  }
  co_return outcome;
}

Async<Result<>> Loop::preview(Turn& turn) {
  CO_TRY(co_await set_up(turn, catalog_, registry_));
  for (Extension* extension : extensions_) {
    co_await extension->preview(turn);
  }
  co_return Result<>();
}

Async<journal::Entry> Loop::prepare_close(Turn& turn, Outcome& outcome) {
  if (has_large_output(outcome)) {
    const auto changes = [&] {
      return std::tuple(turn.journal.erasures, turn.log->feed()->last_id, turn.state().cancel_requested);
    };
    const auto before = changes();
    Outcome copy = co_await off_loop([&] { return outcome; });
    journal::Entry entry = closing_entry(turn.state(), std::move(copy));
    co_await turn.log->prepare(entry);
    if (changes() == before) {
      co_return entry;
    }
    // An erasure that began meanwhile must still reach this turn and its output.
    co_await announce_end(turn, outcome);
  }
  co_return closing_entry(turn.state(), outcome);
}

void Loop::close(Turn& turn, const Outcome& outcome, journal::Entry closing) {
  const Span span = span_of(turn, &outcome);
  closing.in_same_commit = [&] {
    sink_.end_span(span);
    for (Extension* extension : extensions_) {
      extension->on_close(turn);
    }
  };
  turn.log->commit(std::move(closing));
}

Async<> Loop::announce_end(Turn& turn, Outcome& outcome) {
  for (Extension* extension : extensions_) {
    co_await extension->before_end(turn, outcome);
  }
}

Async<Result<>> Loop::prepare(Turn& turn) {
  co_await turn.log->read_ahead();
  if (turn.state().resumes_without_progress > max_resumes_without_progress) {
    co_return std::unexpected(resume_limit_error());
  }
  CO_TRY(co_await set_up(turn, catalog_, registry_));
  for (Extension* extension : extensions_) {
    if (!turn.state().halted) {
      co_await extension->prepare(turn);
    }
  }
  co_return Result<>();
}

// Each round looks only at the fold of the journal and takes the one step that it calls for. Resuming after a
// crash is therefore nothing but running this again.
Async<Outcome> Loop::take_steps(Turn& turn) {
  const journal::TurnState& state = turn.state();
  while (true) {
    if (auto outcome = interruption_of(turn)) {
      co_return *outcome;
    }
    if (state.has_open_calls()) {
      co_await run_tool_round(turn, tools_, extensions_);
      if (turn.parent == nullptr && !state.has_open_calls()) {
        co_await retire_sub_agents(turn.journal, turn.log->task().key);
      }
      continue;
    }
    if (!state.steers.empty()) {
      deliver_steers(turn);
    }
    if (state.last_step && !state.tools_off) {
      co_return error_after(*state.last_step);
    }
    if (auto outcome = co_await conclude(turn)) {
      if (co_await is_accepted(turn, *outcome)) {
        co_return std::move(*outcome);
      }
      continue;
    }
    if (auto limit = wind_down_if_needed(turn)) {
      co_return *limit;
    }
    if (auto replied = co_await ask_model(turn, extensions_, cache_monitor_); !replied) {
      co_return cause_of_end(turn, replied.error());
    }
  }
}

Async<bool> Loop::is_accepted(Turn& turn, Outcome& outcome) {
  for (Extension* extension : extensions_) {
    const auto* completed = std::get_if<event::TurnCompleted>(&outcome);
    // A model that has refused would only refuse again.
    const bool is_answer =
        completed != nullptr && turn.parent == nullptr && completed->stop_reason != "refusal";
    if (is_answer && !co_await extension->accepts_answer(turn, outcome)) {
      co_return false;
    }
  }
  co_return true;
}

}  // namespace engine::agent
