#include "sandbox/helper/write_recorder.hpp"

#include <algorithm>

#include <sys/file.h>
#include <unistd.h>

#include "sandbox/helper/system.hpp"
#include "sandbox/writes/write_log.hpp"

namespace engine::sandbox::helper {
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
      copies_(plan.number_of(RecorderDescriptor::store), max_copied_bytes),
      paths_(plan.recorded, copies_) {}

int WriteRecorder::time_to_settle() const {
  if (!next_settling_) {
    return -1;
  }
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(*next_settling_ - Clock::now());
  return std::max(static_cast<int>(left.count()), 0);
}

void WriteRecorder::finish() {
  end_segment(true);
  flock(plan_.number_of(RecorderDescriptor::log), LOCK_UN);
  reply(write_log::finished_mark);
}

void WriteRecorder::sync() {
  copies_.sync();
}

void WriteRecorder::note(const Notice& notice) {
  bool is_followed = false;
  {
    const CopyStore::Lock lock(copies_, LOCK_SH);
    is_followed = paths_.note(notice);
    append_to_log();
  }
  if (!is_followed && !has_asked_for_snapshot_) {
    ask_for_snapshot();
  }
  if (!paths_.is_settled()) {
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
    is_waiting_for_snapshot_ = false;
  } else if (mark == write_log::flush_mark) {
    end_segment(false);
    reply(write_log::flush_mark);
  } else if (mark == write_log::snapshot_mark) {
    is_waiting_for_snapshot_ = false;
  }
}

void WriteRecorder::settle_if_due() {
  const auto started = Clock::now();
  if (!next_settling_ || started < *next_settling_) {
    return;
  }
  paths_.settle();
  const auto ended = Clock::now();
  min_settling_interval_ = std::min<Clock::duration>((ended - started) * 10, max_settling_interval);
  settling_interval_ = std::min<Clock::duration>(settling_interval_ * 2, max_settling_interval);
  next_settling_ = paths_.is_settled() ? std::nullopt : std::optional(ended + settling_interval_);
}

void WriteRecorder::end_segment(bool has_program_ended) {
  const CopyStore::Lock lock(copies_, LOCK_SH);
  paths_.end_segment(has_program_ended);
  append_to_log();
}

/// Nothing is added after a failure, since it would follow half a record.
void WriteRecorder::append_to_log() {
  const std::string records = paths_.take_log();
  if (!is_log_incomplete_ && !write_to(plan_.number_of(RecorderDescriptor::log), records)) {
    is_log_incomplete_ = true;
    reply(write_log::incomplete_mark);
  }
}

void WriteRecorder::ask_for_snapshot() {
  has_asked_for_snapshot_ = true;
  is_waiting_for_snapshot_ = true;
  end_segment(false);
  reply(write_log::snapshot_mark);
}

void WriteRecorder::reply(char mark) const {
  write_to(plan_.number_of(RecorderDescriptor::replies), {&mark, 1});
}

}  // namespace engine::sandbox::helper
