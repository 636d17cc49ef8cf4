#include "server/routes/task_routes.hpp"

#include <array>
#include <limits>

#include "brain/transaction.hpp"
#include "journal/published_json.hpp"
#include "journal/transcript.hpp"
#include "recall/working_notes.hpp"
#include "server/routes/erasure.hpp"
#include "server/routes/task_id.hpp"

namespace engine {
namespace {

constexpr std::int64_t unbounded = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t max_page = 1000;
constexpr std::int64_t default_tasks_per_page = 50;

struct Paging {
  std::optional<std::int64_t> limit;
  std::optional<std::int64_t> cursor;
};

Result<Paging> read_paging(const Request& request) {
  const auto limit = request.integer_parameter("limit", 1, max_page);
  const auto cursor = request.integer_parameter("cursor", 0, unbounded);
  if (!limit || !cursor) {
    return std::unexpected(limit ? cursor.error() : limit.error());
  }
  return Paging{*limit, *cursor};
}

json::value cursor_for(std::optional<std::int64_t> position) {
  return position ? json::value(std::to_string(*position)) : json::value();
}

json::object describe(const Task& task, const Coordinator& coordinator, const Redactor& redactor) {
  json::array pending;
  if (const PendingRequest* waiting = coordinator.pending_request_of(task.id)) {
    pending.push_back(publish(*waiting, redactor));
  }
  return {{"task_id", task.id},
          {"status",
           std::array{"idle", "running", "waiting"}.at(std::to_underlying(coordinator.status_of(task.id)))},
          {"created_at", to_iso(task.created_at)},
          {"updated_at", to_iso(from_microseconds(task.settled_event_id))},
          {"usage", to_json(task.usage)},
          {"pending", std::move(pending)},
          {"last_event_id", std::to_string(task.settled_event_id)}};
}

Async<Result<Response>> list_tasks(const Coordinator& coordinator, Journal& journal, Request& request) {
  const auto paging = read_paging(request);
  if (!paging) {
    co_return std::unexpected(paging.error());
  }
  const std::int64_t limit = paging->limit.value_or(default_tasks_per_page);
  std::vector<Task> tasks = journal.tasks.list(paging->cursor.value_or(unbounded), limit + 1);
  std::optional<std::int64_t> next;
  if (std::ssize(tasks) > limit) {
    tasks.pop_back();
    next = tasks.back().settled_event_id;
  }
  json::array described;
  for (const Task& task : tasks) {
    described.push_back(describe(task, coordinator, journal.redactor));
  }
  co_return json_response({{"tasks", std::move(described)}, {"next_cursor", cursor_for(next)}});
}

Async<Result<Response>> get_task(const Coordinator& coordinator, Journal& journal, Request& request) {
  const auto paging = read_paging(request);
  const auto task = journal.tasks.find(request.parameters["id"]);
  if (!paging || !task) {
    co_return paging ? no_such_task(request.parameters["id"]) : std::unexpected(paging.error());
  }
  // The status, the leaf and the event id are all of this moment, however the turn moves on during the read.
  json::object body = describe(*task, coordinator, journal.redactor);
  auto page = co_await read_transcript(journal, task->key, paging->cursor ? paging->cursor : task->leaf,
                                       static_cast<std::size_t>(paging->limit.value_or(unbounded)));
  if (!page) {
    co_return std::unexpected(page.error());
  }
  body["messages"] = std::move(page->messages);
  body["next_cursor"] = cursor_for(page->earlier);
  co_return json_response(std::move(body));
}

Async<Result<Response>> fork_conversation(const Coordinator& coordinator, Journal& journal,
                                          WorkingMemory& notes, Rewinder& rewinder, Request& request) {
  const auto body = co_await request.json_body();
  if (!body) {
    co_return std::unexpected(body.error());
  }
  Fields fields(*body);
  const std::string new_task_id = read_task_id(fields, "new_task_id");
  const auto message_id = fields.string("message_id");
  if (fields.error()) {
    co_return std::unexpected(*fields.error());
  }
  const auto source = journal.tasks.find(request.parameters["id"]);
  Transaction transaction(journal.brain.database(), Durability::synced);
  const auto task = source ? fork_with_notes(journal, notes, *source, message_id, new_task_id)
                           : no_such_task(request.parameters["id"]);
  if (!task) {
    co_return std::unexpected(task.error());
  }
  rewinder.note_fork(*source, *task);
  transaction.commit();
  co_return json_response(describe(*task, coordinator, journal.redactor));
}

Async<Result<Response>> erase_task(Coordinator& coordinator, Eraser& eraser, Request& request) {
  const std::string& task_id = request.parameters["id"];
  const auto is_dry_run = read_dry_run(request);
  if (!is_dry_run) {
    co_return std::unexpected(is_dry_run.error());
  }
  co_return erasure_response(co_await eraser.delete_task(coordinator, task_id, *is_dry_run), "task_id",
                             task_id, *is_dry_run);
}

}  // namespace

void add_task_routes(Routes& routes, Coordinator& coordinator, Journal& journal, WorkingMemory& notes,
                     Eraser& eraser, Rewinder& rewinder) {
  routes.push_back({"GET", "/tasks", with(list_tasks, coordinator, journal)});
  routes.push_back({"GET", "/tasks/{id}", with(get_task, coordinator, journal)});
  routes.push_back({"DELETE", "/tasks/{id}", with(erase_task, coordinator, eraser)});
  routes.push_back(
      {"POST", "/tasks/{id}/fork", with(fork_conversation, coordinator, journal, notes, rewinder)});
}

}  // namespace engine
