#include "journal/follower.hpp"

#include "base/off_loop.hpp"

namespace engine::journal {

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
    feed_->last_id = turn.last_event_id ? *turn.last_event_id : journal_.events.last_id(task_);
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

Async<EventBatch> Follower::next(std::stop_token stop) {
  while (!stop.stop_requested()) {
    EventBatch events = read();
    if (!events && cursor_ < feed_->last_id) {
      events = co_await read_stored();
    }
    if (events) {
      cursor_ = events->back().id;
      co_return events;
    }
    if (feed_->ended) {
      co_return finish();
    }
    if (co_await feed_->changed.wait(stop, heartbeat_interval_) == Wake::timed_out) {
      co_return unstored(event::Heartbeat());
    }
  }
  co_return nullptr;
}

/// The last commit, if the follower has kept up.
EventBatch Follower::read() {
  return cursor_ < feed_->last_id && cursor_ == feed_->id_before_newest ? feed_->newest : nullptr;
}

Async<EventBatch> Follower::read_stored() {
  const auto commits = journal_.events.read_commits(task_, cursor_, feed_->last_id);
  if (commits.empty()) {
    co_return nullptr;
  }
  // A read stops once it has enough, so only its last commit can be huge.
  auto events = co_await off_loop(commits.back().body.size(), [&] { return events_in(commits, cursor_); });
  co_return events.empty() ? nullptr : std::make_shared<std::vector<Envelope>>(std::move(events));
}

EventBatch Follower::finish() {
  if (cursor_ < feed_->last_id && !journal_.turns.latest(task_)) {
    // The task was deleted before this client had read all of its events.
    cursor_ = feed_->last_id;
    return unstored(event::TurnCancelled(), cursor_);
  }
  if (!feed_->unstored_error) {
    journal_.turns.mark_end_seen(turn_);
    return nullptr;
  }
  return std::exchange(sent_unstored_error_, true) ? nullptr : unstored(*feed_->unstored_error);
}

EventBatch Follower::unstored(Event event, std::int64_t id) const {
  const Envelope envelope{
      .id = id, .turn_id = turn_id_, .at = journal_.clock.now(), .event = std::move(event)};
  return std::make_shared<std::vector<Envelope>>(1, envelope);
}

}  // namespace engine::journal
