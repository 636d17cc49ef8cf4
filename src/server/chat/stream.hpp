#pragma once

#include "server/http.hpp"
#include "service/service.hpp"

namespace engine::server::chat {

/// Lets one overload of a visitor take a list of events, which a new event does not join unnoticed.
template <class T, class... Choices>
concept OneOf = (std::same_as<T, Choices> || ...);

/// Turns a turn's events into the frames of one response. It may be given a large event on a worker.
class Encoder {
 public:
  virtual ~Encoder() = default;

  virtual void add(const Envelope& envelope) = 0;
  /// Ends the response at the request that was added last.
  virtual void pause(const event::RequestRaised& request) = 0;
  /// The frames that end a response while its turn goes on. They do not depend on what came before, since the
  /// client may not have been sent all of that.
  [[nodiscard]] virtual std::string interruption(const Error& error) const = 0;

  [[nodiscard]] virtual bool has_ended() const = 0;
  /// The frames since the last call.
  virtual std::string take() = 0;
};

/// Answers a request from what the client has already sent, and says whether it could.
using TryToAnswer = std::function<Async<bool>(const PendingRequest&)>;

/// Follows a turn until it ends or waits for an answer, and notes if the client was sent all of that.
Response stream_turn(service::Service& service, journal::Follower follower, std::unique_ptr<Encoder> encoder,
                     TryToAnswer try_to_answer = nullptr);

/// One server-sent event.
std::string frame_of(const json::object& data);

/// What a protocol without a separate field for errors shows as a call's result.
std::string text_of_result(std::string_view error, std::string_view output);

}  // namespace engine::server::chat
