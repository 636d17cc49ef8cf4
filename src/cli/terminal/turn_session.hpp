#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "cli/terminal/console.hpp"
#include "cli/terminal/engine_client.hpp"
#include "cli/terminal/turn_view.hpp"

namespace engine::cli::terminal {

/// Follows one turn to its end: prints its events, answers its requests and cancels it on Ctrl-C.
class TurnSession {
 public:
  struct Options {
    /// The body for `/execute`.
    json::object request;
    /// See TurnView.
    bool live = true;
    /// How long to keep trying after the connection drops.
    Duration reconnect_timeout;
  };

  TurnSession(EngineClient& client, Console& console, Options options);

  /// If the task still waits for an answer from an earlier turn, that turn is finished first.
  Async<Ending> run();

 private:
  Async<> follow_turns();
  /// Reads the turn across dropped connections. Returns the error that made it stop early, if any.
  Async<std::optional<ClientError>> follow();
  Async<ClientResult<net::HttpStream>> connect();
  /// Returns whether any event arrived.
  Async<bool> read_events(net::HttpStream stream);
  Async<std::optional<ClientError>> finish_earlier_turn();

  Async<> answer_requests();
  Async<std::optional<std::string>> ask_user(json::object request);
  Async<> deliver(json::object response);

  Async<> watch_interrupts();
  Async<> cancel_when_asked();

  void give_up(Ending ending, std::string_view why);
  /// Prints what the view has, and wakes whoever waits for its state.
  void update();
  [[nodiscard]] std::string waiting_request_id() const;
  [[nodiscard]] std::stop_token until_done() const { return done_.get_token(); }

  EngineClient& client_;
  Console& console_;
  Options options_;
  std::string task_id_;
  std::string idempotency_key_;
  TurnView view_;

  std::string last_event_id_;
  /// The Engine is known to have the turn.
  bool accepted_ = false;
  bool cancel_wanted_ = false;
  /// The request that the user is being asked, and the stop source that withdraws the prompt.
  std::string asked_id_;
  std::stop_source asking_;
  Signal changed_;
  std::stop_source done_;
};

}  // namespace engine::cli::terminal
