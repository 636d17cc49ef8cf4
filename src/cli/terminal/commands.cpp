#include "cli/terminal/commands.hpp"

#include <fmt/format.h>

#include "base/event_loop.hpp"
#include "base/ids.hpp"
#include "base/text.hpp"
#include "cli/terminal/turn_session.hpp"

namespace engine::cli::terminal {
namespace {

/// The turns of one task.
class Conversation {
 public:
  Conversation(const Executor& executor, ClientOptions options)
      : options_(std::move(options)), client_(executor, find_engine(options_.url)), console_(executor) {
    if (options_.task.empty()) {
      options_.task = new_id("task");
    }
  }

  Async<Ending> ask(std::string message) {
    const Ending ending = co_await turn(std::move(message), console_.destination() == Destination::terminal);
    if (ending == Ending::completed) {
      say(Channel::note, fmt::format("[task {}]", options_.task));
    }
    co_return ending;
  }

  Async<Ending> chat() {
    Ending ending = co_await until_interrupted(&Conversation::greet);
    while (ending == Ending::completed) {
      ending = co_await until_interrupted(&Conversation::read_message);
      if (!message_) {
        break;
      }
      const Ending of_turn = co_await turn(*std::exchange(message_, std::nullopt), true);
      // A person can try again. A script's later lines may depend on the turn that failed.
      ending = console_.input_is_terminal() ? Ending::completed : of_turn;
    }
    co_return ending;
  }

 private:
  using Step = Async<Ending> (Conversation::*)(std::stop_token);

  Async<Ending> turn(std::string message, bool live) {
    json::object request{
        {"task_id", options_.task}, {"message", message}, {"super_thinking", options_.thinking}};
    if (!options_.agent.empty()) {
      request["agent"] = options_.agent;
    }
    TurnSession session(client_, console_,
                        {.request = std::move(request),
                         .live = live,
                         .reconnect_timeout = std::chrono::seconds(options_.reconnect_seconds)});
    const Ending ending = co_await session.run();
    if (console_.lost_output()) {
      say(Channel::alert, "engine: the answer could not be written to standard output");
      co_return Ending::failed;
    }
    co_return ending;
  }

  /// Tries the address and the key before the user types anything.
  Async<Ending> greet(std::stop_token stop) {
    const auto tasks = co_await client_.get("/tasks?limit=1", stop);
    if (!tasks) {
      say(Channel::alert, "engine: " + tasks.error().message);
      co_return Ending::failed;
    }
    const auto* keys = console_.input_is_terminal() ? "; Ctrl-C cancels a turn, Ctrl-D leaves" : "";
    say(Channel::note, fmt::format("[task {}{}]", options_.task, keys));
    co_return Ending::completed;
  }

  Async<Ending> read_message(std::stop_token stop) {
    const bool prompts = console_.input_is_terminal();
    do {
      console_.print({Channel::alert, prompts ? "> " : ""});
      message_ = co_await console_.read_line(stop);
    } while (message_ && trim(*message_).empty());
    console_.print({Channel::alert, prompts && !message_ ? "\n" : ""});
    co_return Ending::completed;
  }

  Async<Ending> until_interrupted(Step step) {
    std::stop_source stop;
    Ending ending = Ending::cancelled;
    std::vector<Async<>> jobs;
    jobs.push_back(run_step(step, stop, ending));
    jobs.push_back(stop_on_interrupt(stop));
    co_await run_together(std::move(jobs));
    co_return ending;
  }

  Async<> run_step(Step step, std::stop_source stop, Ending& ending) {
    const Ending result = co_await (this->*step)(stop.get_token());
    const bool was_first = stop.request_stop();
    ending = was_first ? result : Ending::cancelled;
  }

  Async<> stop_on_interrupt(std::stop_source stop) {
    co_await console_.interrupted(stop.get_token());
    stop.request_stop();
  }

  void say(Channel channel, std::string_view text) { console_.print({channel, in_full(text, "  ") + '\n'}); }

  ClientOptions options_;
  EngineClient client_;
  Console console_;
  std::optional<std::string> message_;
};

int exit_status_of(Ending ending) {
  constexpr int interrupted = 130;
  if (ending == Ending::cancelled) {
    return interrupted;
  }
  return ending == Ending::completed ? 0 : 1;
}

}  // namespace

int ask(const ClientOptions& options, const std::string& message) {
  EventLoop loop;
  Conversation conversation(loop.executor(), options);
  return exit_status_of(loop.run(conversation.ask(message)));
}

int chat(const ClientOptions& options) {
  EventLoop loop;
  Conversation conversation(loop.executor(), options);
  return exit_status_of(loop.run(conversation.chat()));
}

}  // namespace engine::cli::terminal
