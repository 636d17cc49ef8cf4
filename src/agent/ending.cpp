#include "agent/ending.hpp"

#include "agent/entries.hpp"
#include "base/off_loop.hpp"
#include "base/overloaded.hpp"

namespace engine::agent {

bool has_large_output(const Outcome& outcome) {
  const auto* completed = std::get_if<event::TurnCompleted>(&outcome);
  return completed != nullptr && completed->output &&
         bounded_size(completed->output->value) >= large_input_bytes;
}

journal::Entry closing_entry(const journal::TurnState& state, Outcome outcome) {
  journal::Entry entry{.closes_turn = true, .durability = brain::Durability::synced};
  add_discard(entry, state);
  if (const PendingRequest* pending = state.pending_request()) {
    add_answer(entry, *pending, Answer());
  }
  for (std::size_t index = state.delivered; index < state.calls.size(); ++index) {
    const journal::CallState& open = state.calls[index];
    add_result(entry, open.call, open.held.value_or(open.dispatched ? unknown_outcome() : not_run()));
  }
  add_steers(entry, state);
  if (state.cancel_requested) {
    outcome = event::TurnCancelled();
  }
  std::visit(Overloaded{
                 [&](Error& error) {
                   entry.events.emplace_back(event::TurnErrored{error.code});
                   entry.events.emplace_back(event::failure_of(error));
                 },
                 [&](auto& closing_event) { entry.events.emplace_back(std::move(closing_event)); },
             },
             outcome);
  return entry;
}

void mark_resumed(journal::TurnLog& log) {
  journal::Entry entry{.events = {event::TurnResumed()}};
  add_discard(entry, log.state());
  const PendingRequest* pending = log.state().pending_request();
  if (pending != nullptr && !pending->question.survives_restart) {
    add_answer(entry, *pending, Answer());
  }
  entry.records.emplace_back(journal::record::Resumed());
  log.commit(std::move(entry));
}

void mark_stopped_by_hook(event::TurnCompleted& completed, std::string_view explanation) {
  completed.stop_reason = "hook_stopped";
  completed.stop_details = json::object{{"explanation", explanation}};
}

}  // namespace engine::agent
