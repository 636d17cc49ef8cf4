#include "server/routes/turn_routes.hpp"

#include "base/ids.hpp"
#include "base/text.hpp"
#include "server/content_blocks.hpp"
#include "server/event_stream.hpp"
#include "server/routes/task_id.hpp"

namespace engine {
namespace {

constexpr std::size_t max_idempotency_key = 512;
constexpr double latest_epoch_ms = 9e15;

Response events_of(std::optional<Follower> follower) {
  if (!follower) {
    return event_stream(nullptr);
  }
  return event_stream(std::bind_front(&Follower::next, std::make_shared<Follower>(std::move(*follower))));
}

std::string read_context(const Fields& fields) {
  const json::value* context = fields.find("context");
  if (context == nullptr) {
    return "";
  }
  return context->is_string() ? std::string(context->get_string()) : dump(*context);
}

Result<TurnRequest> read_turn_request(const json::value& body, const Request& request) {
  Fields fields(body);
  if (fields.find("message") == nullptr && fields.find("retry_message_id") == nullptr) {
    fields.reject("message", "is required", ErrorCode::invalid_request);
  }
  TurnRequest turn{.task_id = read_task_id(fields),
                   .message = fields.string("message").value_or(""),
                   .media = read_media(fields, "media"),
                   .context = read_context(fields),
                   .timezone = fields.string("timezone"),
                   .options = read_turn_options(fields),
                   .idempotency_key = request.header("idempotency-key"),
                   .edit_message_id = fields.string("edit_message_id"),
                   .retry_message_id = fields.string("retry_message_id")};
  if (const json::value* agent = fields.find("agent")) {
    turn.agent = *agent;
  }
  if (turn.idempotency_key && turn.idempotency_key->size() > max_idempotency_key) {
    fields.reject("Idempotency-Key", "must be at most 512 bytes");
  }
  if (turn.edit_message_id && turn.retry_message_id) {
    fields.reject("retry_message_id", "cannot go with `edit_message_id`");
  }
  return fields.result(std::move(turn));
}

Async<Result<TurnRequest>> receive_turn_request(Request& request) {
  const auto body = co_await request.json_body();
  co_return body ? read_turn_request(*body, request) : std::unexpected(body.error());
}

Async<Result<Response>> execute(Coordinator& coordinator, Request& request) {
  auto turn = co_await receive_turn_request(request);
  if (!turn) {
    co_return std::unexpected(turn.error());
  }
  auto follower = co_await coordinator.execute(std::move(*turn));
  if (!follower) {
    co_return std::unexpected(follower.error());
  }
  co_return events_of(std::move(*follower));
}

Result<ReplayRequest> read_replay_request(const Request& request) {
  ReplayRequest replay{.task_id = request.parameter("task_id")};
  const std::string after = request.parameter("after").value_or("0");
  if (const auto last_event_id = request.header("last-event-id")) {
    replay.cursor = parse_integer(*last_event_id).value_or(-1);
    replay.is_exact = replay.cursor != 0;
    if (replay.cursor < 0) {
      return fail(ErrorCode::validation_failed, "`Last-Event-ID` must be the id of an event",
                  {{"field", "Last-Event-ID"}});
    }
  } else if (const auto epoch_ms = parse_number(after);
             epoch_ms && *epoch_ms >= 0 && *epoch_ms < latest_epoch_ms) {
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

Async<Result<Response>> replay(Coordinator& coordinator, Request& request) {
  const auto wanted = read_replay_request(request);
  auto follower = wanted ? coordinator.replay(*wanted) : std::unexpected(wanted.error());
  if (!follower) {
    co_return std::unexpected(follower.error());
  }
  co_return events_of(std::move(*follower));
}

Async<Result<Response>> cancel(Coordinator& coordinator, Request& request) {
  const auto body = co_await request.json_body();
  if (!body) {
    co_return std::unexpected(body.error());
  }
  Fields fields(*body);
  const std::string task_id = read_task_id(fields);
  if (fields.error()) {
    co_return std::unexpected(*fields.error());
  }
  const auto was_running = co_await coordinator.cancel(task_id);
  if (!was_running) {
    co_return std::unexpected(was_running.error());
  }
  co_return json_response({{"status", *was_running ? "cancelled" : "idle"}, {"task_id", task_id}});
}

Async<Result<Response>> steer(Coordinator& coordinator, Request& request) {
  const auto body = co_await request.json_body();
  if (!body) {
    co_return std::unexpected(body.error());
  }
  Fields fields(*body);
  const std::string task_id = read_task_id(fields);
  const std::string message = fields.required_string("message");
  const auto message_id =
      fields.error() ? std::unexpected(*fields.error()) : coordinator.steer(task_id, message, new_id("msg"));
  if (!message_id) {
    co_return std::unexpected(message_id.error());
  }
  co_return json_response({{"status", "queued"}, {"message_id", *message_id}});
}

}  // namespace

void add_turn_routes(Routes& routes, Coordinator& coordinator) {
  routes.push_back({"POST", "/execute", with(execute, coordinator)});
  routes.push_back({"GET", "/execute/replay", with(replay, coordinator)});
  routes.push_back({"POST", "/execute/cancel", with(cancel, coordinator)});
  routes.push_back({"POST", "/execute/steer", with(steer, coordinator)});
}

}  // namespace engine
