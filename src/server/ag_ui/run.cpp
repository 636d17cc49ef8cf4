#include "server/ag_ui/run.hpp"

#include "server/ag_ui/history.hpp"
#include "server/ag_ui/translator.hpp"
#include "server/chat/thread.hpp"
#include "server/deferred_media.hpp"
#include "server/sse_encoder.hpp"

namespace engine::server::ag_ui {
namespace {

/// The client's system messages are not stored, and a snapshot without them would take them away.
json::array instructions_in(const json::array& messages) {
  json::array instructions;
  std::ranges::copy_if(messages, std::back_inserter(instructions), [](const json::value& message) {
    const std::string_view role = string_at(object_or_empty(message), "role");
    return role == "system" || role == "developer";
  });
  return instructions;
}

class Run : public std::enable_shared_from_this<Run> {
 public:
  Run(service::Service& service, Caller caller, RunInput input)
      : service_(service),
        caller_(caller),
        thread_(service, std::move(caller), std::move(input.chat)),
        input_(std::move(input)) {}

  Async<Result<Response>> start(WorkerPool& workers) {
    const auto earlier_turn = service_.latest_turn(thread_.id());
    const bool has_message = thread_.input().ends_with_user_message();
    if (!earlier_turn && !has_message && !service_.find_task(thread_.id())) {
      co_return invalid_field("messages", "of a new thread must end with the user's message");
    }
    std::int64_t seen_event_id = 0;
    if (earlier_turn) {
      seen_event_id = co_await last_request_in_input(*earlier_turn);
    }
    const bool has_answered = seen_event_id != 0;
    CO_TRY(co_await answer_or_cancel());
    // A client may send only its answer. It has seen the turn's calls, and might run them again if they were
    // sent.
    if (!has_answered && (thread_.input().messages.empty() || (!earlier_turn && !has_message))) {
      co_return co_await send_history(workers);
    }
    std::optional<chat::FollowedTurn> own;
    if (has_message) {
      // A run that answers is going on with its turn, so it never asks for another reply.
      const bool answers = has_answered || !input_.resume.empty();
      const chat::Repeat repeat = answers ? chat::Repeat::reconnects : chat::Repeat::may_regenerate;
      auto submitted = CO_TRY(co_await thread_.submit(repeat, /*replaces_waiting_turn=*/false));
      own.emplace(std::move(submitted));
    }
    if (own && !has_answered) {
      co_return stream(std::move(own->follower), translator_for(own->turn.id, 0));
    }
    // The client has yet to see the rest of the turn that it answered, even if its message began another.
    chat::FollowedTurn earlier = CO_TRY(thread_.follow(*earlier_turn, has_answered));
    const std::string last_turn_id = service_.latest_turn(thread_.id()).value().id;
    co_return stream(std::move(earlier.follower), translator_for(last_turn_id, seen_event_id));
  }

 private:
  Async<Result<Response>> send_history(WorkerPool& workers) {
    CO_TRY(caller_.check_scope(TokenScope::read));
    service::Chats chats = service_.chats();
    service::ChatHistory history = CO_TRY(co_await chats.history(thread_.id()));
    std::unique_ptr<Translator> translator = co_await workers.run([&] {
      input_.messages = instructions_in(input_.messages);
      std::ranges::move(messages_of(history), std::back_inserter(input_.messages));
      history.messages = json::array();
      auto made = translator_for(history.open_turn ? history.open_turn->id : "", 0);
      made->send_snapshot();
      return made;
    });
    if (!history.open_turn) {
      translator->succeed();
      Response response = event_stream(nullptr);
      response.body = translator->take();
      co_return with_deferred_media(std::move(response), std::move(history.media));
    }
    chat::FollowedTurn open = CO_TRY(thread_.follow(*history.open_turn, /*has_answered=*/false));
    co_return with_deferred_media(stream(std::move(open.follower), std::move(translator)),
                                  std::move(history.media));
  }

  std::unique_ptr<Translator> translator_for(const std::string& turn_id, std::int64_t seen_event_id) {
    return std::make_unique<Translator>(Translator::Run{thread_.id(), input_.run_id, turn_id, seen_event_id},
                                        std::move(input_.messages));
  }

  /// The turn asks for one result at a time, and the client may have sent several.
  Response stream(journal::Follower follower, std::unique_ptr<Translator> translator) {
    return chat::stream_turn(service_, std::move(follower), std::move(translator),
                             std::bind_front(&Run::give_result, shared_from_this()));
  }

  Async<bool> give_result(const PendingRequest& pending) {
    std::optional<Answer> answer = tool_result_for(pending);
    co_return answer && (co_await thread_.respond(pending, std::move(*answer))).has_value();
  }

  /// The id of the last request that the input answers, which is where the previous run ended. 0 if none.
  Async<std::int64_t> last_request_in_input(const journal::StoredTurn& turn) {
    std::int64_t event_id = 0;
    if (input_.resume.empty() && input_.tool_results.empty()) {
      co_return event_id;
    }
    service::Chats chats = service_.chats();
    const std::vector<Envelope> requests = co_await chats.requests_of(turn);
    for (const Envelope& envelope : requests) {
      const auto& request = std::get<event::RequestRaised>(envelope.event);
      if (input_.resume.contains(request.request_id) ||
          (request.kind == QuestionKind::client_tool && input_.tool_results.contains(request.tool_call_id))) {
        event_id = envelope.id;
      }
    }
    co_return event_id;
  }

  Async<Result<>> answer_or_cancel() {
    const PendingRequest* pending = service_.pending_request_of(thread_.id());
    if (pending == nullptr) {
      co_return Result<>();
    }
    std::optional<Answer> answer = tool_result_for(*pending);
    if (const auto entry = input_.resume.find(pending->id); entry != input_.resume.end()) {
      if (entry->second.is_cancelled) {
        CO_TRY(caller_.check_scope(TokenScope::send));
        const auto cancelled = co_await service_.cancel(thread_.id());
        co_return cancelled ? Result<>() : std::unexpected(cancelled.error());
      }
      auto read = CO_TRY(read_answer(entry->second, pending->question.kind));
      answer = std::move(read);
    }
    if (!answer) {
      co_return Result<>();
    }
    // The request may be answered elsewhere while the message is handled.
    const PendingRequest answered = *pending;
    // A new message that comes with an answer joins the turn that was waiting.
    if (thread_.input().ends_with_user_message()) {
      CO_TRY(caller_.check_answer(*answer, &answered));
      CO_TRY(co_await thread_.steer());
    }
    co_return co_await thread_.respond(answered, std::move(*answer));
  }

  [[nodiscard]] std::optional<Answer> tool_result_for(const PendingRequest& pending) const {
    const auto result = input_.tool_results.find(pending.call_id);
    if (pending.question.kind != QuestionKind::client_tool || result == input_.tool_results.end()) {
      return std::nullopt;
    }
    return thread_.result_of(result->second);
  }

  service::Service& service_;
  Caller caller_;
  chat::Thread thread_;
  RunInput input_;
};

}  // namespace

Async<Result<Response>> start_run(service::Service& service, WorkerPool& workers, Caller caller,
                                  RunInput input) {
  const auto run = std::make_shared<Run>(service, std::move(caller), std::move(input));
  co_return co_await run->start(workers);
}

}  // namespace engine::server::ag_ui
