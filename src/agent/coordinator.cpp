#include "agent/coordinator.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "agent/approvals.hpp"
#include "agent/attendance.hpp"
#include "agent/clean_up.hpp"
#include "agent/loop.hpp"
#include "agent/spans.hpp"
#include "agent/task_workspace.hpp"
#include "base/off_loop.hpp"

namespace engine::agent {
namespace {

constexpr std::size_t max_waiting_steers = 100;

/// How long a new message waits for the connection of an aborted run to close.
constexpr std::chrono::milliseconds disconnect_delay(500);

bool is_held_for_client(const Turn& turn) {
  return turn.calls_waiting_for_client > 0 && turn.active_effects == 0 && is_missing_client(turn);
}

bool is_working(const Turn& turn) {
  return turn.state().pending_request() == nullptr && !is_held_for_client(turn);
}

/// A run that ended at a request has no client either, but its client is expected back with the answer.
bool is_abandoned(const Turn& turn) {
  return is_missing_client(turn) && (turn.state().pending_request() == nullptr || turn.is_request_unseen);
}

bool takes_folder_away(const Workspace& before, const Workspace& after) {
  return std::ranges::any_of(before.roots,
                             [&](const fs::path& root) { return after.root_of(root) == nullptr; });
}

std::unexpected<Error> shutting_down() {
  return fail(ErrorCode::unavailable, "The Engine is shutting down", {{"reason", "draining"}});
}

Error interrupted_by_storage() {
  return {ErrorCode::unavailable, "The turn was interrupted by a storage failure."};
}

struct Ending {
  Outcome outcome;
  journal::Entry entry;
};

Async<Ending> ending_of_run(Turn& turn) {
  Ending ending;
  try {
    ending.outcome = co_await turn.loop.run(turn);
    ending.entry = co_await turn.loop.prepare_close(turn, ending.outcome);
    ending.entry.is_cleared = true;
    co_return ending;
  } catch (const brain::StorageError& cause) {
    ending.outcome = cause.to_error();
  } catch (const std::exception& fault) {
    ending.outcome =
        Error{ErrorCode::internal, fmt::format("The turn failed unexpectedly: {}", fault.what())};
  }
  ending.entry = closing_entry(turn.state(), ending.outcome);
  co_return ending;
}

void report_end(Turn& turn, const Outcome& outcome) {
  if (const auto* error = std::get_if<Error>(&outcome)) {
    turn.sink.report({"turn_failed", log::Level::error, turn.task_id(), to_json(*error)});
  }
  turn.sink.record(span_of(turn, &outcome));
}

}  // namespace

void Coordinator::resume_open_turns() {
  for (const std::int64_t turn : journal_.turns.ended_with_records()) {
    background_.spawn(drop_records(journal_, turn));
  }
  std::vector<Turn*> resumed;
  for (journal::StoredTurn& stored : journal_.turns.open_turns()) {
    try {
      auto log = journal::TurnLog::reopen(journal_, std::move(stored));
      mark_resumed(*log);
      resumed.push_back(&add_turn(std::move(log)));
    } catch (const std::exception& fault) {
      // One turn must not keep the Engine from starting.
      log::error("agent", "a turn could not be resumed", {.extra = {{"cause", fault.what()}}});
    }
  }
  background_.spawn(run_in_batches(std::move(resumed)));
}

/// A turn stays in `turns_` until it has run, so one whose batch is yet to come can be answered or cancelled.
Async<> Coordinator::run_in_batches(std::vector<Turn*> turns) {
  constexpr std::size_t batch_size = 25;
  std::size_t started = 0;
  for (Turn* turn : turns) {
    background_.spawn(run_to_end(*turn));
    if (++started % batch_size == 0) {
      co_await yield_to_loop();
    }
  }
}

Async<Result<journal::Follower>> Coordinator::execute(TurnRequest request) {
  co_await intake_.prepare(request);
  if (!request.workspace.roots.empty()) {
    co_await stop_jobs_in_lost_roots(request);
  }
  auto follower = start_or_follow(request);
  const Turn* turn = running_turn(request.task_id);
  const bool is_blocked = !follower && (follower.error().code == ErrorCode::task_busy ||
                                        follower.error().code == ErrorCode::hitl_required);
  if (!is_blocked || turn == nullptr || !turn->options().needs_client) {
    co_return follower;
  }
  const auto feed = turn->log->feed();
  StopScope deadline(background_.executor(), {});
  deadline.stop_after(disconnect_delay);
  while (feed->has_followers() && !feed->ended && !deadline.timed_out()) {
    co_await feed->changed.wait(deadline.token());
  }
  if (!feed->ended && (is_abandoned(*turn) || (request.replaces_waiting_turn && !feed->has_followers()))) {
    // A message that will be refused cancels nothing.
    CO_TRY(intake_.accept(request, journal_.tasks.find(request.task_id)));
    std::ignore = co_await cancel(request.task_id);
  }
  co_return start_or_follow(request);
}

/// A job would go on using the roots that it began with. A request that will start no turn stops nothing.
Async<> Coordinator::stop_jobs_in_lost_roots(const TurnRequest& request) {
  const auto task = journal_.tasks.find(request.task_id);
  if (!task || !check_free(task->id)) {
    co_return;
  }
  const std::vector<fs::path>& allowed = settings_.allowed_roots;
  const auto chosen = choose_workspace(request.workspace, task->workspace, allowed);
  if (!chosen || !takes_folder_away(task->workspace.within(allowed), chosen->within(allowed))) {
    co_return;
  }
  if (const auto repeated = repeated_turn(*task, request);
      repeated && !*repeated && intake_.accept(request, task)) {
    co_await registry_.stop_background_work(task->id);
  }
}

Result<journal::Follower> Coordinator::start_or_follow(const TurnRequest& request) {
  const auto task = journal_.tasks.find(request.task_id);
  if (task) {
    if (const auto turn = TRY(repeated_turn(*task, request))) {
      return follow(*task, *turn, turn->start_cursor);
    }
  }
  TRY(check_free(request.task_id));
  auto accepted = TRY(intake_.accept(request, task));
  if (task) {
    close_stranded_turn(*task, interrupted_by_storage());
  }
  Turn& started = add_turn(journal::TurnLog::begin(journal_, std::move(accepted)));
  background_.spawn(run_to_end(started));
  const journal::TurnLog& log = *started.log;
  return follow(log.task(), log.turn(), log.turn().start_cursor);
}

Result<std::optional<journal::Follower>> Coordinator::replay(const ReplayRequest& request) {
  expire_events();
  const auto task =
      request.task_id ? journal_.tasks.find(*request.task_id) : journal_.tasks.most_recently_active();
  if (!task && request.task_id) {
    return journal::no_such_task(*request.task_id);
  }
  const auto latest = task ? journal_.turns.latest(task->key) : std::nullopt;
  if (!latest) {
    return std::nullopt;
  }
  const std::int64_t cursor =
      request.is_exact ? request.cursor : std::max(request.cursor, task->expired_event_id);
  return follow(*task, *latest, cursor);
}

Async<Result<bool>> Coordinator::cancel(std::string task_id) {
  while (held_.contains(task_id)) {
    co_await released_.wait();
  }
  Turn* turn = running_turn(task_id);
  if (turn == nullptr) {
    const auto task = journal_.tasks.find(task_id);
    const auto closed = task ? Result<bool>(close_stranded_turn(*task, event::TurnCancelled()))
                             : journal::no_such_task(task_id);
    co_await registry_.stop_background_work(task_id);
    co_return closed;
  }
  // A shutdown has ended its streams and left it open, so it would never be seen to end.
  if (turn->log->feed()->ended) {
    co_return shutting_down();
  }
  // Stopping comes first, so that a turn can be stopped even when nothing can be written.
  turn->stop.request_stop();
  turn->log->commit(
      {.records = {journal::record::CancelRequested()}, .durability = brain::Durability::synced});
  const auto feed = turn->log->feed();
  co_await registry_.stop_background_work(task_id);
  while (!feed->ended) {
    co_await feed->changed.wait();
  }
  co_return true;
}

Async<Result<std::string>> Coordinator::steer(std::string task_id, std::string message,
                                              std::string message_id) {
  Turn* turn = running_turn(task_id);
  if (turn != nullptr) {
    // The caller's right to steer is for this turn, and not for one that begins meanwhile.
    const auto feed = turn->log->feed();
    co_await off_loop(message.size(), [&] { message = cleaned(message, journal_.redactor.secrets()); });
    turn = feed->ended ? nullptr : turn;
  }
  if (turn == nullptr && !journal_.tasks.find(task_id)) {
    co_return journal::no_such_task(task_id);
  }
  if (turn == nullptr || turn->phase == TurnPhase::ending || turn->stop.token().stop_requested()) {
    co_return fail(ErrorCode::conflict, "The task has no running turn: send the message with POST /execute");
  }
  // Two copies of a chat client's post may both have found the message new.
  if (std::ranges::count(turn->state().steers, message_id, &journal::record::SteerQueued::message_id) > 0 ||
      journal_.messages.key_of(turn->log->task().key, message_id)) {
    co_return message_id;
  }
  CO_TRY(intake_.check_message(message, intake_.model_for(*turn->log)));
  if (turn->state().steers.size() >= max_waiting_steers) {
    co_return fail(ErrorCode::conflict,
                   fmt::format("{} messages already wait for this turn", max_waiting_steers));
  }
  const std::string sent_at = time_of_sending(journal_, settings_, turn->log->task().key).text;
  journal::Entry entry{.durability = brain::Durability::synced};
  entry.records.emplace_back(journal::record::SteerQueued{message_id, std::move(message), sent_at});
  turn->log->commit(std::move(entry));
  co_return message_id;
}

Async<Result<std::string>> Coordinator::respond(std::string task_id, std::optional<std::string> request_id,
                                                Answer answer) {
  const PendingRequest* pending = pending_request_of(task_id);
  if (pending != nullptr && request_id.value_or(pending->id) == pending->id) {
    const std::string id = pending->id;
    const Turn& asking = *running_turn(task_id);
    auto entry = co_await prepare_answer(asking, intake_.model_for(*asking.log), std::move(answer));
    pending = pending_request_of(task_id);
    if (pending != nullptr && pending->id == id) {
      Turn& turn = *running_turn(task_id);
      journal::Entry checked = CO_TRY(std::move(entry));
      CO_TRY(record_answer(turn, std::move(checked)));
      turn.was_answered_elsewhere = !turn.log->feed()->has_followers();
      co_return id;
    }
  }
  const auto task = journal_.tasks.find(task_id);
  if (!task) {
    co_return journal::no_such_task(task_id);
  }
  if (request_id && journal_.tasks.was_answered(task->key, *request_id)) {
    co_return *request_id;
  }
  co_return fail(ErrorCode::not_found, request_id ? "That request is not waiting for an answer"
                                                  : "The task is not waiting for an answer");
}

Result<std::shared_ptr<void>> Coordinator::hold(const std::string& task_id) {
  const auto task = journal_.tasks.find(task_id);
  if (!task) {
    return journal::no_such_task(task_id);
  }
  TRY(check_idle(task_id));
  close_stranded_turn(*task, interrupted_by_storage());
  held_.insert(task_id);
  return std::shared_ptr<void>(nullptr, [this, task_id](void* /*nothing*/) {
    held_.erase(task_id);
    released_.notify_all();
  });
}

TaskStatus Coordinator::status_of(const std::string& task_id) const {
  const Turn* turn = running_turn(task_id);
  if (turn == nullptr) {
    return held_.contains(task_id) ? TaskStatus::running : TaskStatus::idle;
  }
  return is_working(*turn) ? TaskStatus::running : TaskStatus::waiting;
}

std::map<std::string, TaskStatus> Coordinator::active_tasks() const {
  std::map<std::string, TaskStatus> active;
  for (const auto& [task_id, turn] : turns_) {
    active[task_id] = status_of(task_id);
  }
  for (const std::string& task_id : held_) {
    active[task_id] = status_of(task_id);
  }
  return active;
}

const journal::TurnState* Coordinator::state_of(const std::string& task_id) const {
  const Turn* turn = running_turn(task_id);
  return turn != nullptr ? &turn->state() : nullptr;
}

const PendingRequest* Coordinator::pending_request_of(const std::string& task_id) const {
  const journal::TurnState* state = state_of(task_id);
  return state != nullptr ? state->pending_request() : nullptr;
}

std::vector<PendingRequest> Coordinator::pending_requests() const {
  std::vector<PendingRequest> requests;
  for (const auto& [task_id, turn] : turns_) {
    if (const PendingRequest* pending = turn->state().pending_request()) {
      requests.push_back(*pending);
    }
  }
  std::ranges::sort(requests, {}, &PendingRequest::created_at);
  return requests;
}

bool Coordinator::is_busy() const {
  return std::ranges::any_of(turns_, [](const auto& entry) {
    const PendingRequest* pending = entry.second->state().pending_request();
    const bool can_wait =
        pending != nullptr ? pending->question.survives_restart : is_held_for_client(*entry.second);
    return !can_wait || entry.second->active_effects > 0;
  });
}

Async<> Coordinator::drain(Duration limit) {
  draining_ = true;
  StopScope grace(background_.executor(), {});
  grace.stop_after(limit);
  while (!grace.timed_out()) {
    const auto busy = std::ranges::find_if(turns_, [](const auto& entry) {
      return is_working(*entry.second) || entry.second->active_effects > 0;
    });
    if (busy == turns_.end()) {
      break;
    }
    const auto feed = busy->second->log->feed();
    co_await feed->changed.wait(grace.token());
  }
  for (const auto& [task_id, turn] : turns_) {
    turn->log->abandon(std::nullopt);
  }
}

Turn* Coordinator::running_turn(const std::string& task_id) const {
  const auto found = turns_.find(task_id);
  return found == turns_.end() ? nullptr : found->second.get();
}

Result<> Coordinator::check_idle(const std::string& task_id) const {
  if (draining_) {
    return shutting_down();
  }
  if (const PendingRequest* pending = pending_request_of(task_id)) {
    return fail(ErrorCode::hitl_required,
                "The task waits for an answer: use /hitl/respond or /execute/cancel",
                {{"request_id", pending->id}});
  }
  if (turns_.contains(task_id)) {
    return fail(ErrorCode::task_busy, "The task is running a turn: wait for it, or use /execute/cancel");
  }
  if (held_.contains(task_id)) {
    return fail(ErrorCode::task_busy, "The task is being rewound: wait for that");
  }
  return {};
}

Result<> Coordinator::check_free(const std::string& task_id) const {
  TRY(check_idle(task_id));
  // A turn that waits for a person holds no slot.
  const auto slots = settings_.max_concurrent_turns;
  const auto holds_slot = [](const auto& entry) { return is_working(*entry.second); };
  if (turns_.size() >= slots && std::cmp_greater_equal(std::ranges::count_if(turns_, holds_slot), slots)) {
    return fail(ErrorCode::unavailable,
                fmt::format("All {} task slots are in use (MAX_CONCURRENT_TURNS)", slots),
                {{"reason", "no_free_slot"}});
  }
  return {};
}

Result<std::optional<journal::StoredTurn>> Coordinator::repeated_turn(const journal::Task& task,
                                                                      const TurnRequest& request) {
  if (request.idempotency_key) {
    auto original = journal_.turns.with_idempotency_key(task.key, *request.idempotency_key);
    if (original && original->request_digest != request.digest) {
      return fail(ErrorCode::conflict, "This Idempotency-Key was used in this task with another message");
    }
    return original;
  }
  auto latest = journal_.turns.latest(task.key);
  // A token and the key's holder are two senders, whose turns run with different settings.
  const bool is_sent_again = latest && latest->end_unseen &&
                             latest->options.by_token == request.options.by_token &&
                             latest->request_digest == request.digest;
  return is_sent_again ? std::move(latest) : std::nullopt;
}

Result<journal::Follower> Coordinator::follow(const journal::Task& task, const journal::StoredTurn& turn,
                                              std::int64_t cursor) {
  if (cursor < task.expired_event_id) {
    return fail(ErrorCode::cursor_expired,
                "Those events are no longer kept: read the task with GET /tasks/{id}, and go on from its "
                "last_event_id");
  }
  std::shared_ptr<journal::TurnFeed> feed;
  if (Turn* running = running_turn(task.id); running != nullptr && running->log->turn().key == turn.key) {
    feed = running->log->feed();
    running->was_answered_elsewhere = false;
    running->is_request_unseen = false;
  }
  return journal::Follower(journal_, turn, task.id, std::move(feed), cursor, settings_.heartbeat_interval);
}

/// A turn whose end could not be stored stays open in the journal, with nothing running it.
bool Coordinator::close_stranded_turn(const journal::Task& task, Outcome outcome) {
  auto latest = journal_.turns.latest(task.key);
  if (!latest || latest->last_event_id) {
    return false;
  }
  const auto turn =
      loop_.make_turn(journal::TurnLog::reopen(journal_, std::move(*latest)), background_.executor());
  const Span span = span_of(*turn, &outcome);
  journal::Entry entry = closing_entry(turn->state(), std::move(outcome));
  entry.in_same_commit = [&] { turn->sink.end_span(span); };
  turn->log->commit(std::move(entry));
  background_.spawn(drop_records(journal_, turn->log->turn().key));
  return true;
}

Turn& Coordinator::add_turn(std::unique_ptr<journal::TurnLog> log) {
  auto& turn = turns_[log->task().id];
  turn = loop_.make_turn(std::move(log), background_.executor());
  return *turn;
}

Async<> Coordinator::run_to_end(Turn& turn) {
  Ending ending = co_await ending_of_run(turn);
  Outcome& outcome = ending.outcome;
  const auto ended = turns_.extract(turn.task_id());
  try {
    loop_.close(turn, outcome, std::move(ending.entry));
    background_.spawn(drop_records(journal_, turn.log->turn().key));
  } catch (const brain::StorageError& cause) {
    outcome = cause.to_error();
    turn.log->abandon(std::get<Error>(outcome));
  }
  report_end(turn, outcome);
  if (has_large_output(outcome)) {
    co_await off_loop([&] { outcome = event::TurnCancelled(); });
  }
}

void Coordinator::expire_events() try {
  journal_.events.expire(journal_.clock.now() - settings_.event_lifetime);
} catch (const brain::StorageError& cause) {
  log::warning("agent", "old events could not be dropped", {.extra = {{"cause", cause.what()}}});
}

}  // namespace engine::agent
