#include "base/ids.hpp"
#include "base/off_loop.hpp"
#include "base/text.hpp"
#include "journal/event_json.hpp"
#include "server/request_fields.hpp"
#include "server/routes/routes.hpp"
#include "server/sse_encoder.hpp"
#include "server/turn_access.hpp"
#include "server/turn_settings.hpp"
#include "service/service.hpp"

namespace engine::server {
namespace {

constexpr std::size_t max_idempotency_key_bytes = 512;
constexpr double max_epoch_ms = 9e15;

Async<std::string> next_frames(std::shared_ptr<journal::Follower> follower, std::stop_token stop) {
  const journal::EventBatch events = co_await follower->next(stop);
  if (!events) {
    co_return "";
  }
  co_return co_await off_loop(journal::largest_size(*events),
                              [&] { return encode_sse(*events, follower->task_id()); });
}

std::string error_frame(const std::shared_ptr<journal::Follower>& follower, const Error& error) {
  const Envelope unstored{
      .turn_id = follower->turn_id(), .at = Clock().now(), .event = event::failure_of(error)};
  return encode_sse({&unstored, 1}, follower->task_id());
}

Response events_of(std::optional<journal::Follower> follower) {
  if (!follower) {
    return event_stream(nullptr);
  }
  const auto shared = std::make_shared<journal::Follower>(std::move(*follower));
  Response response = event_stream(std::bind_front(next_frames, shared));
  response.encode_error = std::bind_front(error_frame, shared);
  return response;
}

Result<agent::TurnRequest> read_turn_request(const json::value& body, const Request& request) {
  TRY(request.caller.check_body(body, "task_id", {"message", "media"}));
  TRY(check_blocks(request.caller, body, "media"));
  Fields fields(body);
  if (fields.find("message") == nullptr && fields.find("retry_message_id") == nullptr) {
    fields.reject("message", "is required", ErrorCode::invalid_request);
  }
  agent::TurnRequest turn{.task_id = read_task_id(fields),
                          .message = fields.string("message").value_or(""),
                          .media = read_media(fields, "media"),
                          .idempotency_key = request.header("idempotency-key"),
                          .edit_message_id = read_id(fields, "edit_message_id"),
                          .retry_message_id = read_id(fields, "retry_message_id")};
  read_turn_settings(fields, turn);
  turn.options.caller = trace_headers_of(request);
  if (turn.idempotency_key && turn.idempotency_key->size() > max_idempotency_key_bytes) {
    fields.reject("Idempotency-Key", "must be at most 512 bytes");
  }
  if (turn.edit_message_id && turn.retry_message_id) {
    fields.reject("retry_message_id", "cannot go with `edit_message_id`");
  }
  return fields.result(std::move(turn));
}

Async<Result<Response>> execute(service::Service& service, Request& request) {
  agent::TurnRequest turn = CO_TRY(
      co_await request.read_body([&](const json::value& body) { return read_turn_request(body, request); }));
  CO_TRY(request.caller.confine(turn, service));
  // With keys of its own, a token can neither follow a turn of the key's holder nor take the place of one.
  if (turn.options.by_token && turn.idempotency_key) {
    turn.idempotency_key->insert(0, "token\n");
  }
  journal::Follower follower = CO_TRY(co_await service.start(std::move(turn)));
  co_return events_of(std::move(follower));
}

Result<agent::ReplayRequest> read_replay_request(const Request& request) {
  agent::ReplayRequest replay{.task_id = request.parameter("task_id")};
  const std::string after = request.parameter("after").value_or("0");
  if (const auto last_event_id = request.header("last-event-id")) {
    replay.cursor = parse_integer(*last_event_id).value_or(-1);
    replay.is_exact = replay.cursor != 0;
    if (replay.cursor < 0) {
      return fail(ErrorCode::validation_failed, "`Last-Event-ID` must be the id of an event",
                  {{"field", "Last-Event-ID"}});
    }
  } else if (const auto epoch_ms = parse_number(after);
             epoch_ms && *epoch_ms >= 0 && *epoch_ms < max_epoch_ms) {
    replay.cursor = static_cast<std::int64_t>(*epoch_ms) * 1000;
  } else if (const auto time = parse_iso(after)) {
    replay.cursor = to_microseconds(*time);
  } else {
    return fail(ErrorCode::validation_failed,
                "`after` must be milliseconds since 1970, or an ISO 8601 time (write + as %2B)",
                {{"field", "after"}});
  }
  return replay;
}

Async<Result<Response>> replay(service::Service& service, Request& request) {
  const agent::ReplayRequest wanted = CO_TRY(read_replay_request(request));
  co_return events_of(CO_TRY(service.follow(wanted)));
}

Async<Result<Response>> cancel(service::Service& service, Request& request) {
  const auto read = [&](const json::value& body) -> Result<std::string> {
    TRY(request.caller.check_body(body, "task_id", {}));
    Fields fields(body);
    return fields.result(read_task_id(fields));
  };
  const std::string task_id = CO_TRY(co_await request.read_body(read));
  const auto was_running = CO_TRY(co_await service.cancel(task_id));
  co_return json_response({{"status", was_running ? "cancelled" : "idle"}, {"task_id", task_id}});
}

Async<Result<Response>> steer(service::Service& service, Request& request) {
  const auto read = [&](const json::value& body) -> Result<std::pair<std::string, std::string>> {
    TRY(request.caller.check_body(body, "task_id", {"message"}));
    Fields fields(body);
    return fields.result(std::pair{read_task_id(fields), fields.required_string("message")});
  };
  const auto [task_id, message] = CO_TRY(co_await request.read_body(read));
  CO_TRY(check_may_steer(request.caller, service, task_id));
  const std::string message_id = CO_TRY(co_await service.steer(task_id, message, new_id("msg")));
  co_return json_response({{"status", "queued"}, {"message_id", message_id}});
}

}  // namespace

void add_turn_routes(Routes& routes, service::Service& service) {
  const TokenAccess sending{.scopes = {TokenScope::send}};
  const TokenAccess reading{.scopes = {TokenScope::read}, .task_parameter = "task_id"};
  routes.push_back(
      {.method = "POST", .path = "/execute", .handler = with(execute, service), .token = sending});
  routes.push_back(
      {.method = "GET", .path = "/execute/replay", .handler = with(replay, service), .token = reading});
  routes.push_back(
      {.method = "POST", .path = "/execute/cancel", .handler = with(cancel, service), .token = sending});
  routes.push_back(
      {.method = "POST", .path = "/execute/steer", .handler = with(steer, service), .token = sending});
}

}  // namespace engine::server
