#include "server/ag_ui/run.hpp"

#include "base/bytes.hpp"
#include "base/ids.hpp"
#include "server/ag_ui/translator.hpp"

namespace engine::server::ag_ui {
namespace {

class Run {
 public:
  Run(service::Service& service, RunInput input) : service_(service), input_(std::move(input)) {}

  Async<Result<>> start() {
    const auto earlier_turn = latest_turn();
    const std::int64_t seen_event_id = earlier_turn ? last_request_in_input(*earlier_turn) : 0;
    CO_TRY(co_await answer_or_cancel());
    const auto turn = CO_TRY(co_await follow_message());
    if (seen_event_id != 0 || !follower_) {
      auto follower = CO_TRY(service_.follow(
          {.task_id = input_.thread_id, .cursor = earlier_turn.value().start_cursor, .is_exact = true}));
      follower_.emplace(std::move(follower.value()));
    }
    const std::string turn_id = seen_event_id != 0 ? latest_turn().value().id : turn.id;
    translator_.emplace(Translator::Run{input_.thread_id, input_.run_id, turn_id, seen_event_id},
                        std::move(input_.messages));
    co_return Result<>();
  }

  Async<std::string> next(std::stop_token stop) {
    if (std::string started = translator_->take(); !started.empty() || is_over_) {
      co_return started;
    }
    const journal::EventBatch events = co_await follower_->next(stop);
    if (!events) {
      is_over_ = true;
      if (!translator_->has_ended()) {
        translator_->fail(ErrorCode::unavailable,
                          "The Engine is shutting down. Repeat the run to follow its turn.");
      }
      co_return translator_->take();
    }
    for (auto envelope = events->begin(); envelope != events->end() && !translator_->has_ended();
         ++envelope) {
      add(*envelope);
    }
    // An empty chunk would end the stream. A comment also serves as the heartbeat.
    const std::string translated = translator_->take();
    co_return translated.empty() ? ":\n\n" : translated;
  }

 private:
  void add(const Envelope& envelope) {
    translator_->add(envelope);
    const auto* request = std::get_if<event::RequestRaised>(&envelope.event);
    const PendingRequest* pending = service_.pending_request_of(input_.thread_id);
    if (request == nullptr || pending == nullptr || pending->id != request->request_id) {
      return;
    }
    const auto answer = tool_result_for(*pending);
    if (!answer || !service_.respond(input_.thread_id, pending->id, *answer)) {
      translator_->pause(*request);
      is_over_ = true;
    }
  }

  /// The id of the last request that the input answers, which is where the previous run ended. 0 if none.
  [[nodiscard]] std::int64_t last_request_in_input(const journal::StoredTurn& turn) const {
    std::int64_t event_id = 0;
    if (input_.resume.empty() && input_.tool_results.empty()) {
      return event_id;
    }
    for (const Envelope& envelope : service_.requests_of(turn)) {
      const auto& request = std::get<event::RequestRaised>(envelope.event);
      if (input_.resume.contains(request.request_id) ||
          (request.kind == QuestionKind::client_tool && input_.tool_results.contains(request.tool_call_id))) {
        event_id = envelope.id;
      }
    }
    return event_id;
  }

  Async<Result<>> answer_or_cancel() {
    const PendingRequest* pending = service_.pending_request_of(input_.thread_id);
    if (pending == nullptr) {
      co_return Result<>();
    }
    std::optional<Answer> answer = tool_result_for(*pending);
    if (const auto entry = input_.resume.find(pending->id); entry != input_.resume.end()) {
      if (entry->second.is_cancelled) {
        const auto cancelled = co_await service_.cancel(input_.thread_id);
        co_return cancelled ? Result<>() : std::unexpected(cancelled.error());
      }
      auto read = CO_TRY(read_answer(entry->second, pending->question.kind));
      answer = std::move(read);
    }
    if (!answer) {
      co_return Result<>();
    }
    CO_TRY(steer_with_message());
    std::ignore = CO_TRY(service_.respond(input_.thread_id, pending->id, *answer));
    co_return Result<>();
  }

  [[nodiscard]] std::optional<Answer> tool_result_for(const PendingRequest& pending) const {
    const auto result = input_.tool_results.find(pending.call_id);
    if (pending.question.kind != QuestionKind::client_tool || result == input_.tool_results.end()) {
      return std::nullopt;
    }
    Content content = without_unsupported_media(result->second, std::nullopt);
    return Answer{.text = std::move(content.text), .content = {content.media.begin(), content.media.end()}};
  }

  /// A new message that comes with an answer joins the turn that was waiting.
  Result<> steer_with_message() {
    if (input_.unanswered.empty() || is_known(input_.unanswered.back())) {
      return {};
    }
    Content content = new_content();
    if (!content.media.empty()) {
      content.note_left_out("a message that joins a running turn takes only text");
    }
    std::ignore = TRY(service_.steer(input_.thread_id, content.text, key_of(input_.unanswered.back())));
    return {};
  }

  /// Starts or finds the turn of the user's last message. Without such a message, returns the latest turn.
  Async<Result<journal::StoredTurn>> follow_message() {
    if (input_.unanswered.empty() || was_steered(input_.unanswered.back())) {
      if (auto turn = latest_turn()) {
        co_return std::move(*turn);
      }
      co_return fail(ErrorCode::validation_failed,
                     "`messages` of a new thread must end with the user's message", {{"field", "messages"}});
    }
    auto follower = CO_TRY(co_await service_.start(turn_request()));
    follower_.emplace(std::move(follower));
    co_return turn_of(input_.unanswered.back()).value();
  }

  [[nodiscard]] agent::TurnRequest turn_request() const {
    Content content = without_unsupported_media(new_content(), input_.agent);
    agent::TurnRequest request{.task_id = input_.thread_id,
                               .message = std::move(content.text),
                               .media = std::move(content.media),
                               .keeps_unreadable_documents = true,
                               .context = input_.context,
                               .earlier = earlier_messages(),
                               .timezone = input_.timezone,
                               .workspace = input_.workspace,
                               .memory = input_.memory,
                               .agent = input_.agent,
                               .options = input_.options,
                               .idempotency_key = key_of(input_.unanswered.back())};
    request.options.needs_client = true;
    return request;
  }

  /// Joins the last message with those just before it that the Engine has not seen.
  [[nodiscard]] Content new_content() const {
    auto first = input_.unanswered.end() - 1;
    while (first != input_.unanswered.begin() && !is_known(*(first - 1))) {
      --first;
    }
    Content joined;
    for (const UserMessage& message : std::span(first, input_.unanswered.end())) {
      joined.add_text(message.content.text);
      joined.media.insert(joined.media.end(), message.content.media.begin(), message.content.media.end());
    }
    return joined;
  }

  /// Checks against the model of `agent`, or else of the thread's agent.
  [[nodiscard]] Content without_unsupported_media(Content content,
                                                  const std::optional<json::value>& agent) const {
    const agent::TurnRequest request{
        .task_id = input_.thread_id, .agent = agent, .options = {.model = input_.options.model}};
    for (MediaBlock& media : std::exchange(content.media, {})) {
      if (const auto fits = service_.check_media(media, request)) {
        content.media.push_back(std::move(media));
      } else {
        content.note_left_out(fits.error().message);
      }
    }
    return content;
  }

  [[nodiscard]] std::vector<Message> earlier_messages() const {
    if (input_.transcript.empty() || service_.find_task(input_.thread_id)) {
      return {};
    }
    const std::string text = "The conversation so far, as the application has it:\n\n" + input_.transcript;
    const ContextBlock block{"transcript", text};
    return {Message{.id = new_id("msg"), .role = Role::user, .content = {block}}};
  }

  /// Identifies a client's message: as its turn's Idempotency-Key, or as its id if it steers a turn.
  [[nodiscard]] std::string key_of(const UserMessage& message) const {
    return "msg-" + to_hex(sha256(sha256(input_.thread_id) + message.id).substr(0, 12));
  }

  [[nodiscard]] bool is_known(const UserMessage& message) const {
    return turn_of(message) || was_steered(message);
  }

  [[nodiscard]] bool was_steered(const UserMessage& message) const {
    return service_.has_message(input_.thread_id, key_of(message));
  }

  [[nodiscard]] std::optional<journal::StoredTurn> latest_turn() const {
    return service_.latest_turn(input_.thread_id);
  }

  [[nodiscard]] std::optional<journal::StoredTurn> turn_of(const UserMessage& message) const {
    return service_.turn_with_key(input_.thread_id, key_of(message));
  }

  service::Service& service_;
  RunInput input_;
  std::optional<journal::Follower> follower_;
  std::optional<Translator> translator_;
  bool is_over_ = false;
};

}  // namespace

Async<Result<ChunkSource>> start_run(service::Service& service, RunInput input) {
  const auto run = std::make_shared<Run>(service, std::move(input));
  CO_TRY(co_await run->start());
  co_return ChunkSource(std::bind_front(&Run::next, run));
}

}  // namespace engine::server::ag_ui
