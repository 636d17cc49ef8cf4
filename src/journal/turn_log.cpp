#include "journal/turn_log.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/ids.hpp"
#include "base/off_loop.hpp"
#include "journal/branch_map.hpp"
#include "journal/chat_import.hpp"
#include "journal/erasure.hpp"
#include "journal/event_json.hpp"
#include "journal/large_entry.hpp"
#include "journal/masking.hpp"
#include "journal/past_steps.hpp"
#include "types/announcer.hpp"

namespace engine::journal {
namespace {

/// Whether the stored task reflects all the events up to this entry. It does not while a reply streams,
/// because the deltas are in no message yet.
bool settles(const Entry& entry) {
  const auto changes_request = [](const Record& record) {
    return std::holds_alternative<record::Asked>(record) || std::holds_alternative<record::Answered>(record);
  };
  return !entry.messages.empty() || entry.closes_turn || std::ranges::any_of(entry.records, changes_request);
}

/// Clients are not sent these events of a sub-agent.
bool is_of_streamed_text(const Event& event) {
  return delta_in(event) != nullptr || std::holds_alternative<event::BlockStarted>(event) ||
         std::holds_alternative<event::BlockStopped>(event) ||
         std::holds_alternative<event::ContentDiscarded>(event);
}

/// Takes the part of a sub-agent's entry that the root turn commits: its cost, its steps and its events.
Entry entry_for_root(Entry& entry) {
  Entry shared;
  for (const Record& record : entry.records) {
    if (std::holds_alternative<record::Spent>(record)) {
      shared.records.push_back(record);
    } else if (std::holds_alternative<record::Replied>(record)) {
      shared.records.emplace_back(record::SubAgentStepped());
    }
  }
  shared.events = std::move(entry.events);
  std::erase_if(shared.events, is_of_streamed_text);
  if (entry.encoded) {
    shared.encoded = {.events = std::move(entry.encoded->events)};
  }
  return shared;
}

/// Empty for a turn that completed as usual. `events` are those of its last commit.
json::object unusual_ending_in(std::span<const Envelope> events) {
  const Event& last = events.back().event;
  if (const auto* completed = std::get_if<event::TurnCompleted>(&last)) {
    return completed->stop_reason == "end_turn" ? json::object()
                                                : json::object{{"ending", completed->stop_reason}};
  }
  return {{"ending", std::holds_alternative<event::TurnCancelled>(last) ? "cancelled" : "errored"}};
}

/// What is kept of the record once its turn has ended, if anything.
std::optional<PastStep> past_step_for(const Record& record, const TurnState& state,
                                      const std::string& turn_id) {
  if (const auto* replied = std::get_if<record::Replied>(&record);
      replied && replied->end != ReplyEnd::end_turn) {
    return PastStep{turn_id, replied->message_id, StepKind::reply_end, {{"end", name_of(replied->end)}}};
  }
  const auto* answered = std::get_if<record::Answered>(&record);
  const PendingRequest* request = answered != nullptr ? state.pending_request() : nullptr;
  if (request == nullptr || request->question.kind != QuestionKind::permission ||
      answered->answer.source == Answer::Source::withdrawn) {
    return std::nullopt;
  }
  const Answer& answer = answered->answer;
  json::object body{{"answer", answer.grants_permission() ? "yes" : "no"},
                    {"feedback", answer.feedback},
                    {"while_running", !request->question.is_editable}};
  if (answer.remember) {
    body["remember"] = name_of(*answer.remember);
  }
  if (answer.input) {
    body["input"] = *answer.input;
  }
  return PastStep{request->asker, request->call_id, StepKind::approval, std::move(body)};
}

/// A call's input may hold very many values, so the state takes it and makes no copy.
void apply_used_up(Record& record, TurnState& state) {
  if (auto* replied = std::get_if<record::Replied>(&record)) {
    std::vector<json::object> inputs;
    inputs.reserve(replied->calls.size());
    for (ToolCall& call : replied->calls) {
      inputs.push_back(std::exchange(call.input, json::object()));
    }
    state.apply(record);
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      state.calls[index].call.input = std::move(inputs[index]);
    }
  } else if (auto* asked = std::get_if<record::Asked>(&record)) {
    json::object input = std::exchange(asked->request.input, json::object());
    state.apply(record);
    state.requests.back().request.input = std::move(input);
  } else if (auto* answered = std::get_if<record::Answered>(&record)) {
    std::optional<json::object> input = std::exchange(answered->answer.input, std::nullopt);
    state.apply(record);
    state.requests.back().answer.value().input = std::move(input);
  } else {
    state.apply(record);
  }
}

}  // namespace

std::unique_ptr<TurnLog> TurnLog::begin(Journal& journal, NewTurn turn) {
  const Time now = journal.clock.now();
  auto log = std::make_unique<TurnLog>(journal, Task{.id = turn.task_id},
                                       StoredTurn{.id = new_id("turn"),
                                                  .options = std::move(turn.options),
                                                  .started_at = now,
                                                  .idempotency_key = std::move(turn.idempotency_key),
                                                  .request_digest = std::move(turn.request_digest)},
                                       TurnState());
  Entry entry{.in_same_commit = std::move(turn.in_same_commit)};
  if (!turn.context.empty()) {
    entry.records.emplace_back(record::ContextGiven{std::move(turn.context)});
  }
  if (!turn.content.empty()) {
    entry.messages.push_back({.id = new_id("msg"), .role = Role::user, .content = std::move(turn.content)});
  }
  const std::string& message_id =
      entry.messages.empty() ? turn.branch.value().message_id : entry.messages.front().id;
  std::vector<Event> opening{event::TurnStarted{message_id}};
  opening.insert(opening.end(), turn.left_out.begin(), turn.left_out.end());
  std::vector<Envelope> events = log->to_envelopes(std::move(opening), *log);

  brain::Transaction transaction(journal.brain.database(), brain::Durability::synced);
  if (turn.earlier_task) {
    take_imported(journal, *turn.earlier_task, turn.task_id);
  }
  log->task_ = journal.tasks.save(turn.task_id, turn.agent, now);
  if (turn.timezone) {
    journal.tasks.set_timezone(log->task_.key, *turn.timezone);
  }
  if (turn.workspace != log->task_.workspace) {
    journal.tasks.set_workspace(log->task_.key, turn.workspace);
    log->task_.workspace = std::move(turn.workspace);
  }
  if (turn.labels) {
    set_labels(journal.brain.database(), log->task_.key, *turn.labels);
  }
  const std::optional<std::int64_t> leaf_before = log->task_.leaf;
  if (turn.memory && *turn.memory != log->task_.memory) {
    journal.tasks.set_memory(log->task_.key, *turn.memory);
    log->task_.memory = std::move(*turn.memory);
  }
  if (turn.branch) {
    log->task_.leaf = turn.branch->leaf;
    journal.tasks.set_leaf(log->task_.key, turn.branch->leaf);
    journal.tasks.settle(log->task_.key, events.back().id, now);
  }
  journal.tasks.note_user_message(log->task_.key);
  log->turn_.task = log->task_.key;
  log->turn_.start_cursor = events.front().id - 1;
  log->turn_.key = journal.turns.add(log->turn_);
  if (leaf_before && leaf_before != log->task_.leaf) {
    add_branch(journal.brain.database(), log->task_.key, log->turn_.key, *leaf_before, log->task_.leaf);
  }
  const auto leaf = log->write(entry, events);
  transaction.commit();

  log->feed_->last_id = log->turn_.start_cursor;
  log->advance(std::move(entry), std::move(events), leaf);
  return log;
}

std::unique_ptr<TurnLog> TurnLog::reopen(Journal& journal, StoredTurn turn) {
  Task task = journal.tasks.get(turn.task);
  TurnState state = journal.turns.fold(turn.key);
  auto log = std::make_unique<TurnLog>(journal, std::move(task), std::move(turn), std::move(state));
  log->feed_->last_id = journal.events.last_id(log->task_.key);
  log->was_reopened_ = true;
  return log;
}

std::unique_ptr<TurnLog> TurnLog::draft(Journal& journal, Task task, StoredTurn turn, History history) {
  auto log = std::make_unique<TurnLog>(journal, std::move(task), std::move(turn), TurnState());
  log->history_ = std::move(history);
  log->is_draft_ = true;
  return log;
}

std::unique_ptr<TurnLog> TurnLog::sub_log(const std::string& call_id, NewTurn turn) {
  TurnLog& root = root_ != nullptr ? *root_ : *this;
  brain::Transaction transaction(journal_.brain.database());
  Task task = journal_.tasks.save_sub_agent(fmt::format("{}/{}/{}", turn_.id, state_.last_reply_id, call_id),
                                            turn.agent, root.task_);
  std::unique_ptr<TurnLog> log;
  if (auto earlier = journal_.turns.latest(task.key)) {
    log = reopen(journal_, std::move(*earlier));
  } else {
    StoredTurn stored{.id = new_id("turn"),
                      .task = task.key,
                      .options = std::move(turn.options),
                      .started_at = journal_.clock.now()};
    stored.key = journal_.turns.add(stored);
    log = std::make_unique<TurnLog>(journal_, std::move(task), std::move(stored), TurnState());
    log->commit({.messages = {Message{.role = Role::user, .content = std::move(turn.content)}}});
  }
  transaction.commit();
  log->root_ = &root;
  log->parent_call_id_ = call_id;
  return log;
}

TurnLog::TurnLog(Journal& journal, Task task, StoredTurn turn, TurnState state)
    : journal_(journal), task_(std::move(task)), turn_(std::move(turn)), state_(std::move(state)) {}

Async<> TurnLog::prepare(Entry& entry) {
  if (is_draft_ || size_of(entry) < large_input_bytes) {
    co_return;
  }
  if (root_ != nullptr) {
    std::erase_if(entry.events, is_of_streamed_text);
  }
  // The worker gets a copy, since the log's own moves on with each commit.
  const security::ResultSecrets results = has_prose(entry) ? result_secrets() : security::ResultSecrets();
  entry.encoded = co_await off_loop(
      [&] { return encode(entry, journal_.redactor, results, parent_call_id_, state_.calls); });
}

void TurnLog::commit(Entry entry) {
  if (is_draft_) {
    advance(std::move(entry), {}, task_.leaf);
    return;
  }
  if (root_ != nullptr) {
    commit_with_root(std::move(entry));
    return;
  }
  std::vector<Envelope> events = to_envelopes(std::move(entry.events), *this, entry.encoded.has_value());
  brain::Transaction transaction(journal_.brain.database(), entry.durability);
  const auto leaf = write(entry, events);
  transaction.commit();
  advance(std::move(entry), std::move(events), leaf);
}

void TurnLog::commit_with_root(Entry entry) {
  Entry shared = entry_for_root(entry);
  std::vector<Envelope> events =
      root_->to_envelopes(std::move(shared.events), *this, shared.encoded.has_value());
  brain::Transaction transaction(journal_.brain.database(), entry.durability);
  const auto leaf = write(entry, {});
  const auto root_leaf = root_->write(shared, events);
  transaction.commit();
  advance(std::move(entry), {}, leaf);
  root_->advance(std::move(shared), std::move(events), root_leaf);
}

void TurnLog::emit(Event event) {
  Entry entry;
  entry.events.push_back(std::move(event));
  commit(std::move(entry));
}

void TurnLog::abandon(const std::optional<Error>& error) {
  if (error) {
    mask(feed_->unstored_error.emplace(event::failure_of(*error)), journal_.redactor);
  }
  feed_->ended = true;
  feed_->changed.notify_all();
}

std::vector<Envelope> TurnLog::to_envelopes(std::vector<Event> events, TurnLog& author, bool are_masked) {
  std::vector<Envelope> envelopes;
  if (events.empty()) {
    return envelopes;
  }
  envelopes.reserve(events.size());
  const Time now = journal_.clock.now();
  std::int64_t id = journal_.event_ids.take(events.size());
  for (Event& event : events) {
    if (!are_masked) {
      mask(event, journal_.redactor,
           [&]() -> const security::ResultSecrets& { return author.result_secrets(); });
    }
    std::string parent = parent_call_of(event, author.parent_call_id_);
    envelopes.emplace_back(id++, turn_.id, now, std::move(parent), std::move(event));
  }
  return envelopes;
}

std::optional<std::int64_t> TurnLog::write(Entry& entry, std::span<const Envelope> events) {
  EncodedEntry encoded = std::move(entry.encoded).value_or(EncodedEntry());
  for (std::size_t index = 0; index < entry.records.size(); ++index) {
    if (encoded.records.empty()) {
      journal_.turns.append(turn_.key, entry.records[index]);
    } else {
      journal_.turns.append_encoded(turn_.key, encoded.records.at(index));
    }
    write_effects_of(entry.records[index]);
  }
  encoded.messages.resize(entry.messages.size());
  std::optional<std::int64_t> leaf = task_.leaf;
  for (const ContextBlock& block : entry.context) {
    journal_.messages.add_context(leaf.value(), block);
  }
  for (std::size_t index = 0; index < entry.messages.size(); ++index) {
    Message& message = entry.messages[index];
    if (message.id.empty()) {
      message.id = new_id("msg");
    }
    message.created_at = journal_.clock.now();
    leaf = journal_.messages.append(task_.key, turn_.key, leaf, message, entry.context_tokens,
                                    encoded.messages[index]);
    journal_.tasks.set_leaf(task_.key, leaf);
  }
  if (entry.view) {
    journal_.messages.set_view(leaf.value(), *entry.view);
  }
  if (!events.empty()) {
    journal_.events.append_encoded(task_.key, events,
                                   entry.encoded ? std::move(encoded.events) : encode_events(events));
    if (journal_.announcer != nullptr) {
      journal_.announcer->events_stored(task_.id, events);
    }
    if (settles(entry)) {
      journal_.tasks.settle(task_.key, events.back().id, events.back().at);
    }
  }
  if (entry.closes_turn) {
    journal_.turns.close(turn_.key, events.back().id, events.back().at);
    if (entry.is_cleared) {
      drop_pending_erasure(journal_.brain.database(), turn_.key);
    } else if (count_pending_erasure(journal_.brain.database(), turn_.key) > 0) {
      journal_.announce_erasure();
    }
    if (json::object ending = unusual_ending_in(events); !ending.empty()) {
      PastSteps(journal_.brain.database())
          .add(task_.key, {turn_.id, "", StepKind::turn_end, std::move(ending)});
    }
    PastSteps steps(journal_.brain.database());
    for (const std::int64_t message : steps.messages_of_sub_agents(task_.key)) {
      steps.take_message(message);
    }
    journal_.tasks.drop_sub_agents(task_.key);
  }
  if (entry.in_same_commit) {
    entry.in_same_commit();
  }
  return leaf;
}

void TurnLog::write_effects_of(const Record& record) {
  if (const auto step = past_step_for(record, state_, turn_.id)) {
    PastSteps(journal_.brain.database()).add((root_ != nullptr ? *root_ : *this).task_.key, *step);
  }
  if (const auto* spent = std::get_if<record::Spent>(&record)) {
    journal_.tasks.add_usage(task_.key, spent->usage);
  } else if (std::holds_alternative<record::Resumed>(record)) {
    journal_.turns.mark_resumed(turn_.key);
  } else if (const auto* answered = std::get_if<record::Answered>(&record);
             answered && answered->answer.given()) {
    const Question& question = state_.pending_request()->question;
    if (question.kind == QuestionKind::question) {
      journal_.tasks.note_user_message(task_.key);
    }
    // An edit approves another call than the one in question, and `remember` says for itself what lasts.
    const bool is_for_operation = !answered->answer.remember && !answered->answer.input;
    journal_.tasks.add_answer(task_.key, answered->request_id, is_for_operation ? question : Question(),
                              answered->answer.grants_permission());
  } else if (std::holds_alternative<record::SteersDelivered>(record)) {
    journal_.tasks.note_user_message(task_.key);
  }
}

void TurnLog::advance(Entry entry, std::vector<Envelope> events, std::optional<std::int64_t> leaf) {
  task_.leaf = leaf;
  for (Record& record : entry.records) {
    apply_used_up(record, state_);
  }
  if (history_) {
    advance_history(entry);
  }
  if (!events.empty()) {
    feed_->id_before_newest = std::exchange(feed_->last_id, events.back().id);
    feed_->newest = std::make_shared<std::vector<Envelope>>(std::move(events));
  }
  feed_->ended = feed_->ended || entry.closes_turn;
  feed_->changed.notify_all();
}

}  // namespace engine::journal
