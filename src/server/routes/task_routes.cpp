#include <limits>

#include "base/described_json.hpp"
#include "journal/masking.hpp"
#include "server/deferred_media.hpp"
#include "server/request_fields.hpp"
#include "server/routes/erasure.hpp"
#include "server/routes/routes.hpp"
#include "service/service.hpp"

namespace engine::server {
namespace {

constexpr std::int64_t max_task_page = 1000;
constexpr std::size_t max_query_bytes = 1000;

Result<service::Paging> read_paging(const Request& request) {
  const auto limit = TRY(request.integer_parameter("limit", 1, max_task_page));
  const auto cursor = TRY(request.integer_parameter("cursor", 0, std::numeric_limits<std::int64_t>::max()));
  return service::Paging{limit, cursor};
}

Result<service::TaskQuery> read_task_query(const Request& request) {
  service::TaskQuery query{.text = request.parameter("q").value_or("")};
  if (query.text.size() > max_query_bytes) {
    return invalid_field("q", "must be at most 1000 bytes");
  }
  if (const auto status = request.parameter("status")) {
    query.status = enum_named<agent::TaskStatus>(*status);
    if (!query.status) {
      return invalid_field("status", "must be one of: idle, running, waiting");
    }
  }
  constexpr std::string_view opening = "metadata[";
  for (const auto& [name, value] : request.parameters) {
    if (name.starts_with(opening) && name.ends_with(']')) {
      query.metadata[name.substr(opening.size(), name.size() - opening.size() - 1)] = value;
    } else if (name == "metadata" || name.starts_with(opening) || name.starts_with("metadata.")) {
      return invalid_field("metadata", "must be given as metadata[KEY]=VALUE");
    }
  }
  return query;
}

json::value cursor_for(std::optional<std::int64_t> position) {
  return position ? json::value(std::to_string(*position)) : json::value();
}

json::object describe(const service::TaskSummary& summary, const security::Redactor& redactor) {
  const journal::Task& task = summary.task;
  json::array pending;
  if (summary.pending) {
    pending.push_back(journal::publish(*summary.pending, redactor));
  }
  const auto& [roots, cwd] = task.workspace;
  const std::vector<std::string> root_names(roots.begin(), roots.end());
  return {{"task_id", task.id},
          {"title", summary.labels.title.empty() ? json::value() : json::value(summary.labels.title)},
          {"metadata", json::value_from(summary.labels.metadata)},
          {"status", name_of(summary.status)},
          {"created_at", to_iso(task.created_at)},
          {"updated_at", to_iso(task.updated_at)},
          {"cwd", cwd.empty() ? json::value() : json::value(cwd.native())},
          {"roots", roots.empty() ? json::value() : json::value_from(root_names)},
          {"memory", to_json(task.memory)},
          {"usage", as_json(task.usage)},
          {"pending", std::move(pending)},
          {"last_event_id", std::to_string(task.settled_event_id)}};
}

Async<Result<Response>> list_tasks(service::Service& service, const security::Redactor& redactor,
                                   Request& request) {
  service::TaskQuery query = CO_TRY(read_task_query(request));
  const service::Paging paging = CO_TRY(read_paging(request));
  // A search box gives up on a request with each key that is pressed.
  const std::stop_token hung_up = query.text.empty() ? std::stop_token() : request.client->watch();
  service::TaskList list = co_await service.list_tasks(std::move(query), paging, hung_up);
  if (hung_up.stop_requested()) {
    co_return fail(ErrorCode::invalid_request, "The client hung up");
  }
  // A description is about this long.
  constexpr std::size_t bytes_per_task = 500;
  co_return co_await off_loop(list.tasks.size() * bytes_per_task, [&] {
    json::array described;
    for (const service::TaskSummary& summary : std::exchange(list.tasks, {})) {
      described.push_back(describe(summary, redactor));
    }
    json::object body;
    body["tasks"] = std::move(described);
    body["next_cursor"] = cursor_for(list.next_cursor);
    return json_response(std::move(body));
  });
}

Async<Result<Response>> get_task(service::Service& service, const security::Redactor& redactor,
                                 Request& request) {
  const service::Paging paging = CO_TRY(read_paging(request));
  service::TaskDetail detail =
      CO_TRY(co_await service.read_task(request.parameters["id"], paging, request.parameter("branch")));
  json::object body = describe(detail.summary, redactor);
  body["messages"] = std::move(detail.transcript.messages);
  body["next_cursor"] = cursor_for(detail.transcript.earlier);
  json::array& branches = body["branches"].emplace_array();
  for (const journal::LeftBranch& branch : detail.transcript.branches) {
    branches.push_back(
        json::object{{"message_id", branch.message_id}, {"parent_id", or_null(branch.parent_id)}});
  }
  co_return with_deferred_media(json_response(std::move(body)), std::move(detail.transcript.media));
}

Async<Result<Response>> relabel_task(service::Service& service, const security::Redactor& redactor,
                                     Request& request) {
  journal::LabelChange change = CO_TRY(co_await read_fields(request, journal::read_label_change));
  const service::TaskSummary task =
      CO_TRY(co_await service.relabel(request.parameters["id"], std::move(change)));
  co_return json_response(describe(task, redactor));
}

Async<Result<Response>> fork_conversation(service::Service& service, const security::Redactor& redactor,
                                          Request& request) {
  const auto [new_task_id, message_id] = CO_TRY(co_await read_fields(request, [](Fields& fields) {
    return std::pair{read_task_id(fields, "new_task_id"), read_id(fields, "message_id")};
  }));
  const service::TaskSummary fork =
      CO_TRY(co_await service.fork(request.parameters["id"], message_id, new_task_id));
  co_return json_response(describe(fork, redactor));
}

Async<Result<Response>> erase_task(service::Service& service, Request& request) {
  const std::string& task_id = request.parameters["id"];
  const bool is_dry_run = CO_TRY(read_dry_run(request));
  recall::Changes changes = CO_TRY(co_await service.erase(task_id, is_dry_run));
  co_return co_await erasure_response(std::move(changes), "task_id", task_id, is_dry_run);
}

}  // namespace

void add_task_routes(Routes& routes, service::Service& service, const security::Redactor& redactor) {
  routes.push_back({"GET", "/tasks", with(list_tasks, service, redactor)});
  routes.push_back({.method = "GET",
                    .path = "/tasks/{id}",
                    .handler = with(get_task, service, redactor),
                    .token = {.scopes = {TokenScope::read}, .task_parameter = "id"}});
  routes.push_back({"PATCH", "/tasks/{id}", with(relabel_task, service, redactor)});
  routes.push_back({"DELETE", "/tasks/{id}", with(erase_task, service)});
  routes.push_back({"POST", "/tasks/{id}/fork", with(fork_conversation, service, redactor)});
}

}  // namespace engine::server
