#include "webhooks/payloads.hpp"

#include "base/overloaded.hpp"

namespace engine::webhooks {
namespace {

Payload payload_of_request(const event::RequestRaised& request) {
  json::object data{{"request_id", request.request_id},
                    {"kind", name_of(request.kind)},
                    {"tool_call_id", request.tool_call_id},
                    {"expires_at", request.expires_at}};
  if (!request.parent_call_id.empty()) {
    data["parent_tool_call_id"] = request.parent_call_id;
  }
  return {"request.opened", std::move(data)};
}

}  // namespace

std::optional<Payload> payload_of(std::string_view task_id, const Envelope& envelope) {
  using Found = std::optional<Payload>;
  Found payload =
      std::visit(Overloaded{
                     [](const event::TurnCompleted& end) -> Found {
                       return Payload{"turn.completed",
                                      {{"message_id", end.message_id}, {"stop_reason", end.stop_reason}}};
                     },
                     [](const event::TurnErrored& end) -> Found {
                       return Payload{"turn.errored", {{"error", name_of(end.error)}}};
                     },
                     [](const event::TurnCancelled& /*end*/) -> Found { return Payload{"turn.cancelled"}; },
                     [](const event::RequestRaised& request) -> Found { return payload_of_request(request); },
                     [](const auto& /*other*/) -> Found { return std::nullopt; },
                 },
                 envelope.event);
  if (payload) {
    payload->data["task_id"] = task_id;
    payload->data["turn_id"] = envelope.turn_id;
    payload->data["event_id"] = std::to_string(envelope.id);
  }
  return payload;
}

Payload payload_of(const EndedJob& job) {
  json::object data{{"job_id", job.job_id}, {"status", job.status}, {"exit_code", or_null(job.exit_code)}};
  if (!job.task_id.empty()) {
    data["task_id"] = job.task_id;
  }
  return {"job.ended", std::move(data)};
}

Payload payload_of_expired_connection(std::string_view ref_id, std::string_view server_name) {
  return {"connection.expired", {{"ref_id", ref_id}, {"server_name", server_name}}};
}

}  // namespace engine::webhooks
