#include "cli/terminal/turn_session.hpp"

#include <fmt/format.h>

#include "base/ids.hpp"
#include "cli/terminal/requests.hpp"
#include "connectors/forms.hpp"
#include "net/sse_parser.hpp"

namespace engine::cli::terminal {
namespace {

constexpr Duration retry_pause{250};

}  // namespace

TurnSession::TurnSession(EngineClient& client, Console& console, Options options)
    : client_(client),
      console_(console),
      options_(std::move(options)),
      task_id_(string_at(options_.request, "task_id")),
      idempotency_key_(new_id("terminal")),
      view_(options_.live, console.destination()) {}

Async<Ending> TurnSession::run() {
  std::vector<Async<>> jobs;
  jobs.push_back(follow_turns());
  jobs.push_back(answer_requests());
  jobs.push_back(watch_interrupts());
  jobs.push_back(cancel_when_asked());
  co_await run_together(std::move(jobs));
  co_return view_.ending().value();
}

Async<> TurnSession::follow_turns() {
  auto error = co_await follow();
  if (error && error->code == "HITL_REQUIRED") {
    error = co_await finish_earlier_turn();
    if (!error && view_.ending() == Ending::completed && !cancel_wanted_) {
      view_ = TurnView(options_.live, console_.destination());
      last_event_id_.clear();
      accepted_ = false;
      error = co_await follow();
    }
  }
  if (error) {
    give_up(Ending::failed, error->message);
  }
  done_.request_stop();
  asking_.request_stop();
}

Async<std::optional<ClientError>> TurnSession::follow() {
  using SteadyClock = std::chrono::steady_clock;
  std::optional<SteadyClock::time_point> lost_at;
  while (true) {
    auto stream = co_await connect();
    if (stream) {
      accepted_ = true;
      lost_at = co_await read_events(std::move(*stream)) ? std::nullopt : lost_at;
    }
    if (view_.ending()) {
      co_return std::nullopt;
    }
    if (!stream) {
      const ClientError& error = stream.error();
      const bool was_never_sent = !accepted_ && !lost_at && (error.unreachable || !error.code.empty());
      if (was_never_sent || !error.is_transient()) {
        co_return error;
      }
    }
    if (!lost_at) {
      lost_at = SteadyClock::now();
      view_.say(Channel::note, "[the connection was lost; reconnecting]");
      update();
    }
    if (SteadyClock::now() - *lost_at >= options_.reconnect_timeout) {
      co_return ClientError{
          .message = fmt::format("the Engine did not come back. The turn goes on when it does, in task {}",
                                 task_id_)};
    }
    co_await sleep_for(retry_pause, until_done());
  }
}

Async<ClientResult<net::HttpStream>> TurnSession::connect() {
  return last_event_id_.empty() ? client_.execute(options_.request, idempotency_key_, until_done())
                                : client_.replay(task_id_, last_event_id_, until_done());
}

Async<bool> TurnSession::read_events(net::HttpStream stream) {
  net::SseParser parser(std::size_t{256} << 20);
  bool any = false;
  while (!view_.ending()) {
    const auto bytes = co_await stream.read();
    if (!bytes || bytes->empty()) {
      break;
    }
    parser.feed(*bytes);
    for (auto event = parser.next(); event && !view_.ending(); event = parser.next()) {
      any = true;
      view_.show(object_or_empty(parse_json(event->data, 2 * max_json_depth).value_or(nullptr)));
    }
    if (!parser.last_event_id().empty()) {
      last_event_id_ = parser.last_event_id();
    }
    update();
  }
  co_return any;
}

Async<std::optional<ClientError>> TurnSession::finish_earlier_turn() {
  const auto task = co_await client_.get("/tasks/" + connectors::percent_encode(task_id_), until_done());
  if (!task) {
    co_return task.error();
  }
  view_.say(Channel::note, "[an earlier turn of this task waits for an answer; your message follows it]");
  last_event_id_ = string_at(*task, "last_event_id");
  for (const auto& pending : array_at(*task, "pending")) {
    json::object request = object_or_empty(pending);
    request["type"] = "hitl_request";
    view_.show(request);
  }
  accepted_ = true;
  update();
  co_return co_await follow();
}

Async<> TurnSession::answer_requests() {
  while (!done_.stop_requested()) {
    if (cancel_wanted_ || waiting_request_id().empty() || waiting_request_id() == asked_id_) {
      co_await changed_.wait(until_done());
      continue;
    }
    const json::object request = *view_.request();
    asked_id_ = waiting_request_id();
    asking_ = {};
    const auto line = is_for_a_person(request) ? co_await ask_user(request) : std::nullopt;
    if (!asking_.stop_requested()) {
      co_await deliver(response_to(request, line));
    }
  }
}

Async<std::optional<std::string>> TurnSession::ask_user(json::object request) {
  console_.drop_typed_ahead();
  const std::shared_ptr<void> hidden = is_secret(request) ? Console::hide_typing() : nullptr;
  view_.show_diff_of(request);
  view_.prompt(prompt_for(request));
  update();
  const auto line = co_await console_.read_line(asking_.get_token());
  if (line && is_secret(request)) {
    view_.echo("(hidden)");
  } else if (line && console_.input_is_terminal()) {
    view_.line_was_ended();
  } else if (!asking_.stop_requested()) {
    view_.echo(line.value_or("(end of input)"));
  } else if (!cancel_wanted_ && !view_.ending()) {
    view_.say(Channel::note, "[that request no longer waits]");
  }
  update();
  co_return line;
}

Async<> TurnSession::deliver(json::object response) {
  // The request's id makes it harmless to send twice. Following the turn decides when to stop trying.
  while (!done_.stop_requested() && !asking_.stop_requested()) {
    const auto result = co_await client_.post("/hitl/respond", response, until_done());
    if (result || result.error().code == "NOT_FOUND") {
      co_return;
    }
    if (!result.error().is_transient()) {
      give_up(Ending::failed, result.error().message);
    }
    co_await sleep_for(retry_pause, until_done());
  }
}

Async<> TurnSession::watch_interrupts() {
  while (co_await console_.interrupted(until_done())) {
    if (std::exchange(cancel_wanted_, true)) {
      give_up(Ending::cancelled,
              fmt::format("left without waiting; the turn may still run in task {}", task_id_));
    } else {
      view_.say(Channel::note, "[cancelling; press Ctrl-C again to leave at once]");
      asking_.request_stop();
      update();
    }
  }
}

Async<> TurnSession::cancel_when_asked() {
  // A cancel that overtook the turn's start would cancel nothing.
  while (!done_.stop_requested() && (!cancel_wanted_ || !accepted_)) {
    co_await changed_.wait(until_done());
  }
  if (done_.stop_requested()) {
    co_return;
  }
  json::object body{{"task_id", task_id_}};
  const auto result = co_await client_.post("/execute/cancel", std::move(body), until_done());
  if (!result) {
    give_up(Ending::cancelled, fmt::format("the turn could not be cancelled: {}", result.error().message));
  }
}

void TurnSession::give_up(Ending ending, std::string_view why) {
  if (!view_.ending()) {
    view_.give_up(ending, why);
    done_.request_stop();
    update();
  }
}

void TurnSession::update() {
  for (const Output& output : view_.take()) {
    console_.print(output);
  }
  if (waiting_request_id() != asked_id_) {
    asking_.request_stop();
  }
  changed_.notify_all();
}

std::string TurnSession::waiting_request_id() const {
  return view_.request() ? std::string(string_at(*view_.request(), "request_id")) : "";
}

}  // namespace engine::cli::terminal
