#include "base/off_loop.hpp"
#include "base/text.hpp"
#include "server/request_fields.hpp"
#include "server/routes/routes.hpp"
#include "service/service.hpp"

namespace engine::server {
namespace {

constexpr std::size_t max_item_bytes = 200;

rewind::RewindRequest read_request(const std::string& task_id, Fields& fields) {
  rewind::RewindRequest request{.task_id = task_id,
                                .undo = read_id(fields, "undo"),
                                .dry_run = fields.flag("dry_run").value_or(false),
                                .force = fields.flag("force").value_or(false)};
  if (!request.undo) {
    request.message_id = required_id(fields, "message_id");
  } else if (fields.find("message_id") != nullptr) {
    fields.reject("undo", "cannot be given together with `message_id`");
  }
  return request;
}

json::array describe(const std::vector<memory::AffectedItem>& items) {
  json::array described;
  for (const memory::AffectedItem& item : items) {
    described.push_back(
        {{"id", item.id}, {"kind", name_of(item.kind)}, {"text", head_of(item.text, max_item_bytes)}});
  }
  return described;
}

json::array irreversible_effects(const rewind::RewindReport& report, const security::Redactor& redactor) {
  json::array effects;
  for (const rewind::IrreversibleCall& call : report.calls) {
    effects.push_back({{"kind", "tool_call"}, {"tool", call.tool}, {"tool_call_id", call.id}});
  }
  for (const std::string& host : report.hosts) {
    effects.push_back({{"kind", "network"}, {"host", redactor.redact(host)}});
  }
  for (const std::string& path : report.files.repositories) {
    effects.push_back({{"kind", path.ends_with("/index") ? "repository_index" : "repository_refs"},
                       {"path", redactor.redact(to_valid_utf8(path))}});
  }
  return effects;
}

json::value describe_files(const workspace::RestorePlan& plan) {
  json::array files;
  for (const sandbox::FileChange& step : plan.steps) {
    files.push_back(
        {{"path", to_valid_utf8(step.path)}, {"action", workspace::action_between(step.before, step.after)}});
  }
  json::array conflicts;
  for (const std::string& path : plan.conflicts) {
    conflicts.emplace_back(to_valid_utf8(path));
  }
  json::array not_restored;
  for (const auto& [path, reason] : plan.not_restored) {
    not_restored.push_back({{"path", to_valid_utf8(path)}, {"reason", to_valid_utf8(reason)}});
  }
  for (const std::string& gap : plan.gaps) {
    not_restored.push_back({{"path", nullptr}, {"reason", to_valid_utf8(gap)}});
  }
  return {{"files", std::move(files)},
          {"conflicts", std::move(conflicts)},
          {"not_restored", std::move(not_restored)}};
}

json::value describe_rewind(const rewind::RewindRequest& wanted, const rewind::RewindReport& report,
                            const security::Redactor& redactor) {
  json::value answer = describe_files(report.files);
  redactor.redact(answer);
  json::object& members = answer.as_object();
  members["task_id"] = wanted.task_id;
  members["rewind_id"] = or_null(report.id);
  members["dry_run"] = wanted.dry_run;
  members["messages"] = {{"removed", json::value_from(report.messages_removed)},
                         {"restored", json::value_from(report.messages_restored)}};
  members["memory"] = {{"removed", describe(report.memory_removed)},
                       {"restored", describe(report.memory_restored)}};
  members["irreversible"] = irreversible_effects(report, redactor);
  return answer;
}

Async<Result<Response>> rewind_task(service::Service& service, const security::Redactor& redactor,
                                    Request& request) {
  const auto wanted =
      CO_TRY(co_await read_fields(request, std::bind_front(read_request, request.parameters["id"])));
  auto report = CO_TRY(co_await service.rewind(wanted));
  co_return co_await off_loop(
      [&] { return json_response(describe_rewind(wanted, std::exchange(report, {}), redactor)); });
}

}  // namespace

void add_rewind_route(Routes& routes, service::Service& service, const security::Redactor& redactor) {
  routes.push_back({"POST", "/tasks/{id}/rewind", with(rewind_task, service, redactor)});
}

}  // namespace engine::server
