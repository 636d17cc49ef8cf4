#include "journal/follower.hpp"

#include "journal/event_frames.hpp"

namespace engine {

Follower::Follower(Journal& journal, const StoredTurn& turn, std::string task_id,
                   std::shared_ptr<TurnFeed> feed, std::int64_t cursor, Duration heartbeat_interval)
    : journal_(journal),
      task_(turn.task),
      turn_(turn.key),
      task_id_(std::move(task_id)),
      turn_id_(turn.id),
      feed_(std::move(feed)),
      cursor_(cursor),
      heartbeat_interval_(heartbeat_interval) {
  if (!feed_) {
    feed_ = std::make_shared<TurnFeed>();
    feed_->newest.last_id = turn.last_event_id ? *turn.last_event_id : journal_.events.last_id(task_);
    feed_->ended = true;
  }
  audience_ = feed_->audience.lock();
  if (!audience_) {
    audience_ = std::shared_ptr<void>(feed_.get(), [weak_feed = std::weak_ptr(feed_)](void* /*feed*/) {
      if (const auto followed = weak_feed.lock()) {
        followed->changed.notify_all();
      }
    });
    feed_->audience = audience_;
    feed_->changed.notify_all();
  }
}

Async<std::string> Follower::next(std::stop_token stop) {
  while (!stop.stop_requested()) {
    if (std::string frames = read(); !frames.empty()) {
      co_return frames;
    }
    if (feed_->ended) {
      co_return finish();
    }
    if (co_await feed_->changed.wait(stop, heartbeat_interval_) == Wake::timed_out) {
      co_return heartbeat();
    }
  }
  co_return "";
}

std::string Follower::read() {
  if (cursor_ >= feed_->newest.last_id) {
    return "";
  }
  const bool is_keeping_up = cursor_ == feed_->id_before_newest && !feed_->newest.text.empty();
  Frames frames = is_keeping_up ? feed_->newest : journal_.events.read(task_, cursor_, feed_->newest.last_id);
  cursor_ = std::max(cursor_, frames.last_id);
  return std::move(frames.text);
}

std::string Follower::finish() {
  if (cursor_ < feed_->newest.last_id && !journal_.turns.latest(task_)) {
    // The task was deleted before this client had read all of its events.
    cursor_ = feed_->newest.last_id;
    FrameWriter writer(task_id_, turn_id_, journal_.clock.now());
    writer.add(publish(event::TurnCancelled(), journal_.redactor), cursor_);
    return writer.take();
  }
  if (feed_->unstored_error.empty()) {
    journal_.turns.mark_end_seen(turn_);
    return "";
  }
  return std::exchange(sent_unstored_error_, true) ? "" : feed_->unstored_error;
}

std::string Follower::heartbeat() const {
  FrameWriter writer(task_id_, turn_id_, journal_.clock.now());
  writer.add({"heartbeat", {}}, std::nullopt);
  return writer.take();
}

}  // namespace engine
