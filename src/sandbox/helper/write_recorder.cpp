#include "sandbox/helper/write_recorder.hpp"

#include <algorithm>
#include <csignal>

#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sandbox/helper/system.hpp"
#include "sandbox/writes/write_log.hpp"

namespace engine::helper {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t max_copied_bytes = std::uint64_t{2} << 30U;
/// While a call runs or a file is open, the recorder looks again at intervals that double between these.
constexpr auto first_settling_interval = 1ms;
constexpr auto max_settling_interval = 100ms;

}  // namespace

WriteRecorder::WriteRecorder(const Plan& plan)
    : plan_(plan),
      requests_(plan.number_of(RecorderDescriptor::requests)),
      copies_(plan.number_of(RecorderDescriptor::store), max_copied_bytes) {
  require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, handover_.data()) == 0, "make a socket");
}

void WriteRecorder::submit_this_process() const {
  close(handover_[0]);
  const int listener = install_notice_filter();
  if (listener < 0) {
    // The parent closes its end when the Engine has taken a snapshot.
    shutdown(handover_[1], SHUT_WR);
    read_from(handover_[1]);
    return;
  }
  require(send_descriptor(handover_[1], listener), "hand over the recording of writes");
  // A file operation runs without an exec, so it would stay as unreadable as its parent.
  if (plan_.file_operation) {
    prctl(PR_SET_DUMPABLE, 1);
  }
}

void WriteRecorder::begin(pid_t child) {
  std::signal(SIGIO, SIG_IGN);
  paths_.emplace(plan_.recorded, copies_, child);
  close(handover_[1]);
  listener_ = receive_descriptor(handover_[0]);
  if (listener_ < 0) {
    hold_for_snapshot();
  }
}

void WriteRecorder::serve_while_polling(std::span<pollfd> others, int milliseconds) {
  std::vector<pollfd> watched{{.fd = is_holding_ ? -1 : listener_, .events = POLLIN},
                              {.fd = requests_, .events = POLLIN}};
  watched.insert(watched.end(), others.begin(), others.end());
  if (next_settling_) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(*next_settling_ - Clock::now());
    const int until_settling = std::max(static_cast<int>(left.count()), 0);
    milliseconds = milliseconds < 0 ? until_settling : std::min(milliseconds, until_settling);
  }
  poll(watched.data(), watched.size(), milliseconds);
  std::ranges::copy(std::span(watched).last(others.size()), others.begin());

  if ((watched[0].revents & POLLIN) != 0) {
    serve_notice();
  } else if (watched[0].revents != 0) {
    // Every process that could send a notice has ended.
    listener_ = -1;
  }
  if (watched[1].revents != 0) {
    serve_request();
  }
  settle_if_due();
}

void WriteRecorder::finish() {
  end_segment(true);
  flock(plan_.number_of(RecorderDescriptor::log), LOCK_UN);
  reply(write_log::finished_mark);
}

void WriteRecorder::sync() {
  copies_.sync();
}

void WriteRecorder::serve_notice() {
  const auto notice = receive_notice(listener_);
  if (!notice) {
    return;
  }
  bool is_followed = false;
  {
    const CopyStore::Lock lock(copies_, LOCK_SH);
    is_followed = paths_->note(*notice);
    append_to_log();
  }
  if (is_followed || has_asked_for_snapshot_) {
    allow_call(listener_, notice->id);
  } else {
    held_call_ = notice->id;
    hold_for_snapshot();
  }
  if (!paths_->is_settled()) {
    settling_interval_ = std::max<Clock::duration>(first_settling_interval, min_settling_interval_);
    next_settling_ =
        std::min(next_settling_.value_or(Clock::time_point::max()), Clock::now() + settling_interval_);
  }
}

void WriteRecorder::serve_request() {
  char mark = 0;
  if (read(requests_, &mark, 1) != 1) {
    // The Engine has gone.
    requests_ = -1;
    has_asked_for_snapshot_ = true;
    release();
  } else if (mark == write_log::flush_mark) {
    end_segment(false);
    reply(write_log::flush_mark);
  } else if (mark == write_log::snapshot_mark) {
    release();
  }
}

void WriteRecorder::settle_if_due() {
  const auto started = Clock::now();
  if (!next_settling_ || started < *next_settling_) {
    return;
  }
  paths_->settle();
  const auto ended = Clock::now();
  min_settling_interval_ = std::min<Clock::duration>((ended - started) * 10, max_settling_interval);
  settling_interval_ = std::min<Clock::duration>(settling_interval_ * 2, max_settling_interval);
  next_settling_ = paths_->is_settled() ? std::nullopt : std::optional(ended + settling_interval_);
}

void WriteRecorder::end_segment(bool has_program_ended) {
  const CopyStore::Lock lock(copies_, LOCK_SH);
  paths_->end_segment(has_program_ended);
  append_to_log();
}

/// Nothing is added after a failure, since it would follow half a record.
void WriteRecorder::append_to_log() {
  const std::string records = paths_->take_log();
  if (!is_log_incomplete_ && !write_to(plan_.number_of(RecorderDescriptor::log), records)) {
    is_log_incomplete_ = true;
    reply(write_log::incomplete_mark);
  }
}

void WriteRecorder::hold_for_snapshot() {
  has_asked_for_snapshot_ = true;
  is_holding_ = true;
  end_segment(false);
  reply(write_log::snapshot_mark);
}

void WriteRecorder::release() {
  is_holding_ = false;
  close(std::exchange(handover_[0], -1));
  if (const auto call = std::exchange(held_call_, std::nullopt)) {
    allow_call(listener_, *call);
  }
}

void WriteRecorder::reply(char mark) const {
  write_to(plan_.number_of(RecorderDescriptor::replies), {&mark, 1});
}

}  // namespace engine::helper
