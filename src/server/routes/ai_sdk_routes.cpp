#include <algorithm>

#include "base/worker_pool.hpp"
#include "server/ai_sdk/history.hpp"
#include "server/ai_sdk/translator.hpp"
#include "server/deferred_media.hpp"
#include "server/routes/routes.hpp"
#include "types/span.hpp"

namespace engine::server {
namespace {

Response message_stream(service::Service& service, chat::FollowedTurn followed, ai_sdk::ClientReply client) {
  auto translator =
      std::make_unique<ai_sdk::Translator>(followed.follower.task_id(), followed.turn.id, std::move(client));
  Response response = chat::stream_turn(service, std::move(followed.follower), std::move(translator));
  response.headers.emplace_back("x-vercel-ai-ui-message-stream", "v1");
  return response;
}

std::optional<Answer> answer_in(const ai_sdk::ClientReply& reply, const PendingRequest& pending) {
  const event::RequestRaised request = event::raised(pending);
  if (!reply.answers(request)) {
    return std::nullopt;
  }
  const ai_sdk::CallOutput* output = reply.output_for(request);
  if (output == nullptr) {
    const ai_sdk::ApprovalResponse& approval = reply.approvals.at(pending.id);
    return Answer{.text = approval.is_approved ? "yes" : "no", .feedback = approval.reason};
  }
  const json::value& value = output->value;
  const std::string text = value.is_string() ? std::string(value.get_string()) : dump(value);
  if (request.kind == QuestionKind::secret && (output->is_error || !value.is_string())) {
    return Answer{.text = "no"};
  }
  return Answer{.text = output->is_error ? "Error: " + text : text};
}

/// Whether the client answers something that the turn has asked, even if that no longer waits.
Async<bool> answers_turn(service::Chats chats, const ai_sdk::ClientReply& reply,
                         const journal::StoredTurn& turn) {
  if (!reply.has_answers()) {
    co_return false;
  }
  const auto is_answered = [&](const Envelope& raised) {
    return raised.turn_id == turn.id && reply.answers(std::get<event::RequestRaised>(raised.event));
  };
  co_return std::ranges::any_of(co_await chats.requests_of(turn), is_answered);
}

/// Goes on with the reply that the client's messages end with.
Async<Result<Response>> continue_reply(service::Service& service, chat::Thread& thread,
                                       ai_sdk::ClientReply reply) {
  auto turn = service.chats().turn_with_id(thread.id(), reply.id);
  if (!turn) {
    co_return invalid_field("messages", "must end with the user's message, or with a reply from this chat");
  }
  const PendingRequest* pending = turn->last_event_id ? nullptr : service.pending_request_of(thread.id());
  if (auto answer = pending != nullptr ? answer_in(reply, *pending) : std::nullopt) {
    CO_TRY(co_await thread.respond(*pending, std::move(*answer)));
  }
  const bool has_answered = co_await answers_turn(service.chats(), reply, *turn);
  chat::FollowedTurn followed = CO_TRY(thread.follow(std::move(*turn), has_answered));
  co_return message_stream(service, std::move(followed), std::move(reply));
}

Async<Result<Response>> post_chat(service::Service& service, Request& request) {
  const auto read = [&](const json::value& body) -> Result<ai_sdk::ChatInput> {
    TRY(request.caller.check_body(body, "id", {"messages", "trigger", "messageId"}));
    return ai_sdk::read_chat_input(body);
  };
  ai_sdk::ChatInput input = CO_TRY(co_await request.read_body(read));
  CO_TRY(chat::check_messages(request.caller, input.chat));
  input.chat.settings.options.caller = trace_headers_of(request);
  chat::Thread thread(service, request.caller, std::move(input.chat));
  if (!thread.input().ends_with_user_message()) {
    co_return co_await continue_reply(service, thread, std::move(input.reply));
  }
  // A new message ends a turn that waits. The model still learns what the application's tool did and why a
  // call was refused, but a call that was approved would only be stopped as it began.
  const PendingRequest* pending = service.pending_request_of(thread.id());
  const bool is_waiting = pending != nullptr;
  if (auto answer = is_waiting ? answer_in(input.reply, *pending) : std::nullopt;
      answer && (pending->question.kind != QuestionKind::permission || answer->text == "no")) {
    CO_TRY(co_await thread.respond(*pending, std::move(*answer)));
  }
  chat::FollowedTurn followed = CO_TRY(co_await thread.submit(input.repeat, is_waiting));
  co_return message_stream(service, std::move(followed), {});
}

Async<Result<Response>> resume_chat(service::Service& service, Request& request) {
  const std::string& task_id = request.parameters.at("id");
  const auto turn = service.latest_turn(task_id);
  // A turn that ended while its client was away is sent too, or the client would keep half a reply.
  if (!turn || service.chats().was_end_delivered(*turn)) {
    co_return Response{.status = 204};
  }
  chat::Thread thread(service, request.caller, {.settings = {.task_id = task_id}});
  auto followed = thread.follow(*turn, /*has_answered=*/false);
  if (!followed && followed.error().code == ErrorCode::cursor_expired) {
    co_return Response{.status = 204};
  }
  co_return message_stream(service, CO_TRY(std::move(followed)), {});
}

Async<Result<Response>> get_messages(service::Service& service, WorkerPool& workers, Request& request) {
  service::Chats chats = service.chats();
  service::ChatHistory history = CO_TRY(co_await chats.history(request.parameters.at("id")));
  auto media = std::move(history.media);
  Response response =
      co_await workers.run([&] { return json_response(ai_sdk::messages_of(std::exchange(history, {}))); });
  co_return with_deferred_media(std::move(response), std::move(media));
}

}  // namespace

void add_ai_sdk_routes(Routes& routes, service::Service& service, WorkerPool& workers) {
  const TokenAccess reading{.scopes = {TokenScope::read}, .task_parameter = "id"};
  routes.push_back({.method = "POST",
                    .path = "/ai-sdk/chat",
                    .handler = with(post_chat, service),
                    .token = {.scopes = {TokenScope::send, TokenScope::answer}}});
  routes.push_back({.method = "GET",
                    .path = "/ai-sdk/chat/{id}/stream",
                    .handler = with(resume_chat, service),
                    .token = reading});
  routes.push_back({.method = "GET",
                    .path = "/ai-sdk/chat/{id}/messages",
                    .handler = with(get_messages, service, workers),
                    .token = reading});
}

}  // namespace engine::server
