#include "base/off_loop.hpp"
#include "journal/masking.hpp"
#include "server/request_fields.hpp"
#include "server/routes/routes.hpp"
#include "service/service.hpp"

namespace engine::server {
namespace {

struct GivenAnswer {
  std::string task_id;
  std::optional<std::string> request_id;
  Answer answer;
};

Result<GivenAnswer> read_given_answer(const Caller& caller, const json::value& body) {
  TRY(caller.check_body(body, "task_id", {"request_id", "answer", "feedback", "content_blocks"}));
  TRY(check_blocks(caller, body, "content_blocks"));
  Fields fields(body);
  std::string task_id = read_task_id(fields);
  auto request_id = read_id(fields, "request_id");
  if (fields.find("answer") == nullptr) {
    fields.reject("answer", "is required", ErrorCode::invalid_request);
  }
  Answer answer{.text = fields.string("answer").value_or(""),
                .feedback = fields.string("feedback").value_or(""),
                .content = read_content_blocks(fields, "content_blocks")};
  read_consent(fields, "input", answer);
  return fields.result(GivenAnswer{std::move(task_id), std::move(request_id), std::move(answer)});
}

Async<Result<Response>> respond(service::Service& service, Request& request) {
  auto [task_id, request_id, answer] =
      CO_TRY(co_await request.read_body(std::bind_front(read_given_answer, request.caller)));
  // An answer that is sent again must stay harmless when a later request waits.
  const PendingRequest* pending = service.pending_request_of(task_id);
  const bool is_for_pending = pending != nullptr && request_id.value_or(pending->id) == pending->id;
  CO_TRY(request.caller.check_answer(answer, is_for_pending ? pending : nullptr));
  const auto answered = CO_TRY(co_await service.respond(task_id, request_id, std::move(answer)));
  co_return json_response({{"status", "resumed"}, {"request_id", answered}});
}

Async<Result<Response>> list_pending(const service::Service& service, const security::Redactor& redactor,
                                     Request& /*request*/) {
  const std::vector<PendingRequest> requests = service.pending_requests();
  std::size_t size = 0;
  for (const PendingRequest& waiting : requests) {
    size += bounded_size(waiting.input) + waiting.question.text.size() + waiting.question.diff.size();
  }
  json::object body = co_await off_loop(size, [&] {
    json::array pending;
    for (const PendingRequest& waiting : requests) {
      pending.push_back(journal::publish(waiting, redactor));
    }
    return json::object{{"pending", std::move(pending)}};
  });
  co_return json_response(std::move(body));
}

}  // namespace

void add_hitl_routes(Routes& routes, service::Service& service, const security::Redactor& redactor) {
  routes.push_back({.method = "POST",
                    .path = "/hitl/respond",
                    .handler = with(respond, service),
                    .token = {.scopes = {TokenScope::answer}}});
  routes.push_back({"GET", "/hitl/pending", with(list_pending, service, redactor)});
}

}  // namespace engine::server
