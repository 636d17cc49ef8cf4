#include "server/deferred_media.hpp"

namespace engine::server {
namespace {

class MediaStream {
 public:
  /// It takes the response's content, in whichever form that is.
  MediaStream(Response& response, journal::DeferredMedia media)
      : media_(std::move(media)),
        make_body_(std::exchange(response.make_body, nullptr)),
        source_(std::exchange(response.stream, nullptr)),
        text_(std::exchange(response.body, {})) {}

  Async<std::string> next(std::stop_token stop) {
    if (make_body_) {
      text_ = co_await off_loop(std::exchange(make_body_, nullptr));
      unsent_ = text_;
    } else if (unsent_.empty() && source_) {
      text_ = co_await source_(std::move(stop));
      unsent_ = text_;
    }
    co_return co_await media_.take_filled(unsent_);
  }

 private:
  journal::DeferredMedia media_;
  std::function<std::string()> make_body_;
  ChunkSource source_;
  std::string text_;
  std::string_view unsent_ = text_;
};

}  // namespace

Response with_deferred_media(Response response, std::optional<journal::DeferredMedia> media) {
  if (media) {
    const auto stream = std::make_shared<MediaStream>(response, std::move(*media));
    response.stream = std::bind_front(&MediaStream::next, stream);
  }
  return response;
}

}  // namespace engine::server
