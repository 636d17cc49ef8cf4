#include "service/service.hpp"

#include <limits>

#include "base/text.hpp"
#include "brain/transaction.hpp"
#include "journal/hidden_tasks.hpp"
#include "journal/task_search.hpp"
#include "recall/working_notes.hpp"

namespace engine::service {
namespace {

constexpr std::int64_t unbounded = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t default_tasks_per_page = 50;

/// A summary without its labels, which are read on a worker.
TaskSummary state_of(const agent::Coordinator& coordinator, journal::Task task) {
  TaskSummary summary{.status = coordinator.status_of(task.id)};
  if (const PendingRequest* waiting = coordinator.pending_request_of(task.id)) {
    summary.pending = *waiting;
  }
  summary.task = std::move(task);
  return summary;
}

/// An answer's text is stored in one commit on the event loop, and what a person says is also masked there.
Result<> check_answer_size(const Answer& answer, QuestionKind kind) {
  constexpr std::size_t max_bytes = 512U << 10U;
  constexpr std::size_t max_result_bytes = 4U << 20U;
  if (answer.feedback.size() > max_bytes) {
    return invalid_field("feedback", "must be at most 512 KiB");
  }
  std::size_t size = answer.text.size();
  for (const Block& block : answer.content) {
    const auto* text = std::get_if<TextBlock>(&block);
    size += text != nullptr ? text->text.size() : 0;
  }
  if (const bool is_result = kind == QuestionKind::client_tool;
      size > (is_result ? max_result_bytes : max_bytes)) {
    return invalid_field("answer", fmt::format("must be at most {}, with the text of `content_blocks`",
                                               is_result ? "4 MiB" : "512 KiB"));
  }
  return {};
}

}  // namespace

bool declines_secret(const Answer& answer) {
  const std::string_view value = trim(answer.text);
  return value.empty() || equals_ignoring_case(value, "no");
}

Async<Result<journal::Follower>> Service::start(agent::TurnRequest request) {
  if (!request.media.empty() && !request.retry_message_id) {
    CO_TRY(co_await attachments_.read_documents(request, intake_.model_for(request)));
  }
  if (!journal::is_large_media(request.media)) {
    co_return co_await coordinator_.execute(std::move(request));
  }
  // The media goes again with the hidden task, unless the turn starts.
  std::optional<Result<journal::Follower>> started;
  // NOLINTNEXTLINE(cppcoreguidelines-avoid-capturing-lambda-coroutines): it outlives its one call.
  co_await journal::with_hidden_task(journal_, [&](std::int64_t hidden) -> Async<> {
    co_await journal::add_media_ahead(journal_.brain, hidden, request.media);
    started.emplace(co_await coordinator_.execute(std::move(request)));
  });
  co_return std::move(started.value());
}

Async<Result<std::string>> Service::respond(std::string task_id, std::optional<std::string> request_id,
                                            Answer answer) {
  const PendingRequest* pending = coordinator_.pending_request_of(task_id);
  const bool is_for_pending = pending != nullptr && request_id.value_or(pending->id) == pending->id;
  if (is_for_pending) {
    CO_TRY(check_answer_size(answer, pending->question.kind));
  }
  if (is_for_pending && pending->question.kind == QuestionKind::secret) {
    const std::string value(trim(answer.text));
    const bool declines = declines_secret(answer);
    if (!declines) {
      const auto hosts =
          json::value_to<std::vector<std::string>>(json::value(array_at(pending->input, "hosts")));
      CO_TRY(vault_.put(std::string(string_at(pending->input, "name")), value, hosts));
    }
    answer = {.text = declines ? "no" : "yes", .feedback = std::move(answer.feedback)};
  }
  co_return co_await coordinator_.respond(std::move(task_id), std::move(request_id), std::move(answer));
}

Result<permissions::StoredRule> Service::store_rule(permissions::Effect effect, std::string_view rule,
                                                    const std::optional<std::string>& task_id) {
  std::optional<permissions::RuleOwner> owner;
  if (task_id) {
    const auto task = find_task(*task_id);
    if (!task) {
      return journal::no_such_task(*task_id);
    }
    owner = {task->key, task->id};
  }
  if (journal_.redactor.secrets().found_in(rule)) {
    return fail(ErrorCode::permission_denied, "`rule` holds one of the Engine's own credentials",
                {{"field", "rule"}});
  }
  TRY(policy_.stored_rules().check(effect, rule, owner));
  brain::Transaction transaction(journal_.brain.database(), brain::Durability::synced);
  permissions::StoredRule stored = policy_.stored_rules().add(effect, rule, owner, journal_.clock.now());
  transaction.commit();
  return stored;
}

Result<> Service::revoke_rule(std::string_view id) {
  brain::Transaction transaction(journal_.brain.database(), brain::Durability::synced);
  if (!policy_.stored_rules().remove(id)) {
    return fail(ErrorCode::not_found, "There is no such rule");
  }
  transaction.commit();
  return {};
}

Async<TaskList> Service::list_tasks(TaskQuery query, Paging paging, std::stop_token stop) {
  // The filter and the answer use the same statuses, although turns move on during the search.
  const std::map<std::string, agent::TaskStatus> active = coordinator_.active_tasks();
  const std::vector<PendingRequest> requests = coordinator_.pending_requests();
  const auto status_of = [&](const std::string& task_id) {
    const auto found = active.find(task_id);
    return found != active.end() ? found->second : agent::TaskStatus::idle;
  };
  journal::TaskFilter filter{.text = std::move(query.text),
                             .metadata = std::move(query.metadata),
                             .before = paging.cursor.value_or(unbounded)};
  if (query.status) {
    filter.accepts = [&](const std::string& task_id) { return status_of(task_id) == query.status; };
  }
  const auto limit = static_cast<std::size_t>(paging.limit.value_or(default_tasks_per_page));
  std::vector<journal::LabelledTask> found = co_await journal_.brain.read([&](brain::Database& reader) {
    return journal::find_tasks(reader, filter, limit + 1, journal_.redactor, stop);
  });

  TaskList list;
  if (found.size() > limit) {
    found.pop_back();
    list.next_cursor = found.back().task.settled_event_id;
  }
  for (auto& [task, labels] : found) {
    TaskSummary summary{.labels = std::move(labels), .status = status_of(task.id)};
    if (const auto waiting = std::ranges::find(requests, task.id, &PendingRequest::task_id);
        waiting != requests.end()) {
      summary.pending = *waiting;
    }
    summary.task = std::move(task);
    list.tasks.push_back(std::move(summary));
  }
  co_return list;
}

Async<Result<TaskDetail>> Service::read_task(std::string task_id, Paging paging,
                                             std::optional<std::string> branch) {
  const auto task = find_task(task_id);
  if (!task) {
    co_return journal::no_such_task(task_id);
  }
  // The status, the leaf and the event id are taken together, since the turn may move on during the read.
  TaskDetail detail{.summary = state_of(coordinator_, *task)};
  journal::TranscriptRange range{.cursor = paging.cursor,
                                 .branch = std::move(branch),
                                 .limit = static_cast<std::size_t>(paging.limit.value_or(unbounded))};
  detail.transcript = CO_TRY(co_await journal::read_transcript(journal_, *task, std::move(range)));
  detail.summary.labels = std::move(detail.transcript.labels);
  co_return detail;
}

Async<Result<agent::ModelContext>> Service::context_of(std::string task_id) {
  return coordinator_.context_of(std::move(task_id));
}

Async<Result<TaskSummary>> Service::relabel(std::string task_id, journal::LabelChange change) {
  const auto task = find_task(task_id);
  if (!task) {
    co_return journal::no_such_task(task_id);
  }
  brain::Database& database = journal_.brain.database();
  const journal::Labels labels =
      CO_TRY(journal::changed(journal::labels_of(database, task->key), change, journal_.redactor.secrets()));
  brain::Transaction transaction(database, brain::Durability::synced);
  journal::set_labels(database, task->key, labels);
  transaction.commit();
  co_return co_await summary_of(*task);
}

Async<Result<TaskSummary>> Service::fork(std::string task_id, std::optional<std::string> message_id,
                                         std::string new_task_id) {
  const auto lock = co_await journal_.rewrites.lock();
  co_await eraser_.settle();
  const auto source = find_task(task_id);
  if (!source) {
    co_return journal::no_such_task(task_id);
  }
  const std::int64_t last = CO_TRY(journal::end_of_fork(journal_, *source, message_id, new_task_id));
  Result<journal::Task> forked;
  // NOLINTNEXTLINE(cppcoreguidelines-avoid-capturing-lambda-coroutines): it outlives its one call.
  co_await journal::with_hidden_task(journal_, [&](std::int64_t hidden) -> Async<> {
    const journal::MessageCopies copies =
        co_await journal::copy_conversation(journal_, *source, last, hidden);
    co_await rewinder_.note_fork(source->key, hidden, copies);

    const std::int64_t event_id = journal_.event_ids.take(1);
    brain::Transaction transaction(journal_.brain.database(), brain::Durability::synced);
    forked = journal::reveal_fork(journal_, *source, hidden, new_task_id, event_id);
    if (forked) {
      recall::copy_notes_to_fork(journal_.brain.database(), *source, *forked);
      policy_.stored_rules().copy_restrictions(source->key, {hidden, new_task_id});
      transaction.commit();
    }
  });
  journal::Task task = CO_TRY(std::move(forked));
  co_return co_await summary_of(std::move(task));
}

std::optional<journal::StoredTurn> Service::latest_turn(const std::string& task_id) {
  const auto task = find_task(task_id);
  return task ? journal_.turns.latest(task->key) : std::nullopt;
}

Async<TaskSummary> Service::summary_of(journal::Task task) {
  TaskSummary summary = state_of(coordinator_, std::move(task));
  summary.labels = co_await journal_.brain.read([&](brain::Database& reader) {
    // The task may be deleted during the read.
    const brain::Transaction snapshot(reader);
    return journal::shown_labels(reader, summary.task, journal_.redactor);
  });
  co_return summary;
}

}  // namespace engine::service
