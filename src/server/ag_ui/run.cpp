#include "server/ag_ui/run.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "journal/raised_requests.hpp"
#include "net/sse_parser.hpp"
#include "server/ag_ui/translator.hpp"

namespace engine::ag_ui {
namespace {

std::unexpected<Error> no_message() {
  return fail(ErrorCode::validation_failed, "`messages` of a new thread must end with the user's message",
              {{"field", "messages"}});
}

class Run {
 public:
  Run(Coordinator& coordinator, const Intake& intake, Journal& journal, RunInput input)
      : coordinator_(coordinator), intake_(intake), journal_(journal), input_(std::move(input)) {}

  Async<Result<>> start() {
    const auto earlier_turn = latest_turn();
    const std::int64_t seen_event_id = earlier_turn ? last_request_in_input(*earlier_turn) : 0;
    if (const auto answered = co_await answer_or_cancel(); !answered) {
      co_return answered;
    }
    const auto turn = co_await follow_message();
    if (!turn) {
      co_return std::unexpected(turn.error());
    }
    if (seen_event_id != 0 || !follower_) {
      auto follower = coordinator_.replay(
          {.task_id = input_.thread_id, .cursor = earlier_turn.value().start_cursor, .is_exact = true});
      if (!follower) {
        co_return std::unexpected(follower.error());
      }
      follower_.emplace(std::move(follower->value()));
    }
    const std::string turn_id = seen_event_id != 0 ? latest_turn().value().id : turn->id;
    translator_.emplace(Translator::Run{input_.thread_id, input_.run_id, turn_id, seen_event_id},
                        std::move(input_.messages));
    co_return Result<>();
  }

  Async<std::string> next(std::stop_token stop) {
    if (std::string started = translator_->take(); !started.empty() || is_over_) {
      co_return started;
    }
    const std::string frames = co_await follower_->next(stop);
    if (frames.empty()) {
      is_over_ = true;
      if (!translator_->has_ended()) {
        translator_->fail(to_json(Error{ErrorCode::unavailable,
                                        "The Engine is shutting down. Repeat the run to follow its turn."}));
      }
      co_return translator_->take();
    }
    parser_.feed(frames);
    for (auto frame = parser_.next(); frame && !translator_->has_ended(); frame = parser_.next()) {
      add(parse_stored_json(frame->data).as_object());
    }
    // An empty chunk would end the stream. A comment also serves as the heartbeat.
    const std::string translated = translator_->take();
    co_return translated.empty() ? ":\n\n" : translated;
  }

 private:
  void add(const json::object& event) {
    translator_->add(event, parse_integer(parser_.last_event_id()).value_or(0));
    const PendingRequest* pending = coordinator_.pending_request_of(input_.thread_id);
    if (string_at(event, "type") != "hitl_request" || pending == nullptr ||
        pending->id != string_at(event, "request_id")) {
      return;
    }
    const auto answer = tool_result_for(*pending);
    if (!answer || !give(*pending, *answer)) {
      translator_->pause(event);
      is_over_ = true;
    }
  }

  /// The event at which the run that this one continues ended, or 0.
  [[nodiscard]] std::int64_t last_request_in_input(const StoredTurn& turn) const {
    std::int64_t event_id = 0;
    if (input_.resume.empty() && input_.tool_results.empty()) {
      return event_id;
    }
    for (const RaisedRequest& request : raised_requests(journal_, turn)) {
      if (input_.resume.contains(request.id) ||
          (request.is_client_tool && input_.tool_results.contains(request.tool_call_id))) {
        event_id = request.event_id;
      }
    }
    return event_id;
  }

  Async<Result<>> answer_or_cancel() {
    const PendingRequest* pending = coordinator_.pending_request_of(input_.thread_id);
    if (pending == nullptr) {
      co_return Result<>();
    }
    std::optional<Answer> answer = tool_result_for(*pending);
    if (const auto entry = input_.resume.find(pending->id); entry != input_.resume.end()) {
      if (entry->second.is_cancelled) {
        const auto cancelled = co_await coordinator_.cancel(input_.thread_id);
        co_return cancelled ? Result<>() : std::unexpected(cancelled.error());
      }
      auto read = read_answer(entry->second, pending->question.kind);
      if (!read) {
        co_return std::unexpected(read.error());
      }
      answer = std::move(*read);
    }
    if (!answer) {
      co_return Result<>();
    }
    if (const auto steered = steer_with_message(); !steered) {
      co_return steered;
    }
    co_return give(*pending, *answer);
  }

  [[nodiscard]] std::optional<Answer> tool_result_for(const PendingRequest& pending) const {
    const auto result = input_.tool_results.find(pending.tool_call_id);
    if (pending.question.kind != QuestionKind::client_tool || result == input_.tool_results.end()) {
      return std::nullopt;
    }
    Content content = usable(result->second, std::nullopt);
    return Answer{.text = std::move(content.text), .content = {content.media.begin(), content.media.end()}};
  }

  Result<> give(const PendingRequest& pending, const Answer& answer) {
    const auto answered = coordinator_.respond(input_.thread_id, pending.id, answer);
    return answered ? Result<>() : std::unexpected(answered.error());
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
    const auto queued = coordinator_.steer(input_.thread_id, content.text, key_of(input_.unanswered.back()));
    return queued ? Result<>() : std::unexpected(queued.error());
  }

  /// Starts the turn of the user's last message, or finds it. Without such a message, it is the latest.
  Async<Result<StoredTurn>> follow_message() {
    if (input_.unanswered.empty() || was_steered(input_.unanswered.back())) {
      if (auto turn = latest_turn()) {
        co_return std::move(*turn);
      }
      co_return no_message();
    }
    auto follower = co_await coordinator_.execute(turn_request());
    if (!follower) {
      co_return std::unexpected(follower.error());
    }
    follower_.emplace(std::move(*follower));
    co_return turn_of(input_.unanswered.back()).value();
  }

  [[nodiscard]] TurnRequest turn_request() const {
    Content content = usable(new_content(), input_.agent);
    TurnRequest request{.task_id = input_.thread_id,
                        .message = std::move(content.text),
                        .media = std::move(content.media),
                        .context = input_.context,
                        .transcript = transcript(),
                        .timezone = input_.timezone,
                        .agent = input_.agent,
                        .options = input_.options,
                        .idempotency_key = key_of(input_.unanswered.back())};
    request.options.needs_client = true;
    return request;
  }

  /// The last message, after those just before it that the Engine has not seen.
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

  /// Without the media that the model of `agent`, or else of the thread's agent, cannot take.
  [[nodiscard]] Content usable(Content content, const std::optional<json::value>& agent) const {
    if (content.media.empty()) {
      return content;
    }
    const auto thread = task();
    const json::value acting = agent.value_or(thread ? thread->agent : json::value(default_agent));
    for (MediaBlock& media : std::exchange(content.media, {})) {
      if (const auto fits = intake_.check_media(media, acting, input_.options.model)) {
        content.media.push_back(std::move(media));
      } else {
        content.note_left_out(fits.error().message);
      }
    }
    return content;
  }

  [[nodiscard]] std::string transcript() const {
    if (input_.transcript.empty() || task()) {
      return "";
    }
    return "The conversation so far, as the application has it:\n\n" + input_.transcript;
  }

  /// Stands for a client's message, as the Idempotency-Key of its turn or as its id in the turn that it
  /// joins.
  [[nodiscard]] std::string key_of(const UserMessage& message) const {
    return "msg-" + to_hex(sha256(sha256(input_.thread_id) + message.id).substr(0, 12));
  }

  [[nodiscard]] bool is_known(const UserMessage& message) const {
    return turn_of(message) || was_steered(message);
  }

  [[nodiscard]] bool was_steered(const UserMessage& message) const {
    const auto turn = latest_turn();
    if (!turn) {
      return false;
    }
    const std::string id = key_of(message);
    const auto has_id = [&](const record::SteerQueued& steer) { return steer.message_id == id; };
    return journal_.messages.find(turn->task, id) ||
           std::ranges::any_of(journal_.turns.fold(turn->key).steers, has_id);
  }

  [[nodiscard]] std::optional<Task> task() const { return journal_.tasks.find(input_.thread_id); }

  [[nodiscard]] std::optional<StoredTurn> latest_turn() const {
    const auto thread = task();
    return thread ? journal_.turns.latest(thread->key) : std::nullopt;
  }

  [[nodiscard]] std::optional<StoredTurn> turn_of(const UserMessage& message) const {
    const auto thread = task();
    return thread ? journal_.turns.with_idempotency_key(thread->key, key_of(message)) : std::nullopt;
  }

  Coordinator& coordinator_;
  const Intake& intake_;
  Journal& journal_;
  RunInput input_;
  std::optional<Follower> follower_;
  std::optional<Translator> translator_;
  SseParser parser_{std::numeric_limits<std::size_t>::max()};
  bool is_over_ = false;
};

}  // namespace

Async<Result<ChunkSource>> start_run(Coordinator& coordinator, const Intake& intake, Journal& journal,
                                     RunInput input) {
  const auto run = std::make_shared<Run>(coordinator, intake, journal, std::move(input));
  if (const auto started = co_await run->start(); !started) {
    co_return std::unexpected(started.error());
  }
  co_return ChunkSource(std::bind_front(&Run::next, run));
}

}  // namespace engine::ag_ui
