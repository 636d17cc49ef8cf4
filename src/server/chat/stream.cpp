#include "server/chat/stream.hpp"

#include "base/off_loop.hpp"
#include "journal/event_json.hpp"
#include "server/chat/input.hpp"
#include "server/sse_encoder.hpp"

namespace engine::server::chat {
namespace {

class TurnStream {
 public:
  TurnStream(service::Service& service, journal::Follower follower, std::unique_ptr<Encoder> encoder,
             TryToAnswer try_to_answer)
      : service_(service),
        follower_(std::move(follower)),
        encoder_(std::move(encoder)),
        try_to_answer_(std::move(try_to_answer)) {}

  Async<std::string> next(std::stop_token stop) {
    if (is_interrupted_) {
      co_return "";
    }
    if (std::string opening = encoder_->take(); !opening.empty()) {
      co_return opening;
    }
    if (encoder_->has_ended()) {
      // The connection asks for more only after it has written all that came before.
      service_.chats().note_delivery(follower_.task_id(), last_turn_id_, last_event_id_);
      co_return "";
    }
    const journal::EventBatch events = co_await follower_.next(stop);
    if (!events) {
      is_interrupted_ = true;
      co_return interruption(
          {ErrorCode::unavailable, "The Engine is shutting down. Reconnect to follow the turn."});
    }
    for (auto envelope = events->begin(); envelope != events->end() && !encoder_->has_ended(); ++envelope) {
      if (is_quick(envelope->event)) {
        encoder_->add(*envelope);
      } else {
        co_await add_slowly(*envelope);
      }
      if (encoder_->has_ended()) {
        last_turn_id_ = envelope->turn_id;
        last_event_id_ = envelope->id;
      }
    }
    // An empty chunk would end the stream. A comment also serves as the heartbeat.
    std::string frames = encoder_->take();
    co_return frames.empty() ? ":\n\n" : std::move(frames);
  }

  [[nodiscard]] std::string interruption(const Error& error) const { return encoder_->interruption(error); }

 private:
  static bool is_quick(const Event& event) {
    return !std::holds_alternative<event::RequestRaised>(event) &&
           journal::size_of(event) < large_input_bytes;
  }

  /// For a large event, or a request, which the client may have answered already.
  Async<> add_slowly(const Envelope& envelope) {
    const std::size_t size = journal::size_of(envelope.event);
    co_await off_loop(size, [&] { encoder_->add(envelope); });
    const auto* request = std::get_if<event::RequestRaised>(&envelope.event);
    const PendingRequest* pending =
        request != nullptr ? service_.pending_request_of(follower_.task_id()) : nullptr;
    if (pending == nullptr || pending->id != request->request_id) {
      co_return;
    }
    if (!try_to_answer_ || !co_await try_to_answer_(*pending)) {
      co_await off_loop(size, [&] { encoder_->pause(*request); });
    }
  }

  service::Service& service_;
  journal::Follower follower_;
  std::unique_ptr<Encoder> encoder_;
  TryToAnswer try_to_answer_;
  /// These name the event at which the response ended, if one ended it.
  std::string last_turn_id_;
  std::int64_t last_event_id_ = 0;
  bool is_interrupted_ = false;
};

}  // namespace

Response stream_turn(service::Service& service, journal::Follower follower, std::unique_ptr<Encoder> encoder,
                     TryToAnswer try_to_answer) {
  const auto stream = std::make_shared<TurnStream>(service, std::move(follower), std::move(encoder),
                                                   std::move(try_to_answer));
  Response response = event_stream(std::bind_front(&TurnStream::next, stream));
  response.encode_error = std::bind_front(&TurnStream::interruption, stream);
  return response;
}

std::string frame_of(const json::object& data) {
  return "data: " + dump(data) + "\n\n";
}

std::string text_of_result(std::string_view error, std::string_view output) {
  Content content{.text = std::string(error)};
  content.add_text(output);
  return content.text;
}

}  // namespace engine::server::chat
