#include "sandbox/helper/write_watcher.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>

#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sandbox/helper/system.hpp"

namespace engine::sandbox::helper {
namespace {

/// The shorter of two timeouts for poll(2), where -1 means no timeout.
int sooner(int first, int second) {
  return first < 0 || second < 0 ? std::max(first, second) : std::min(first, second);
}

/// Renaming a folder also creates every path in it. A link or a rename could take a file out of reach.
bool writes_member_of(const PathSet& paths, const Notice& notice) {
  namespace fs = std::filesystem;
  if (!notice.source.empty() && paths.contains(notice.source)) {
    return true;
  }
  if (notice.path.empty() || !paths.may_hold_members(notice.path)) {
    return false;
  }
  if (paths.contains(notice.path)) {
    return true;
  }
  std::error_code unreadable;
  if (notice.source.empty() || !fs::is_directory(fs::symlink_status(notice.source, unreadable))) {
    return false;
  }
  for (fs::recursive_directory_iterator inner(notice.source, unreadable), end; inner != end;
       inner.increment(unreadable)) {
    if (paths.contains(notice.path + inner->path().native().substr(notice.source.size()))) {
      return true;
    }
  }
  return false;
}

}  // namespace

WriteWatcher::WriteWatcher(const Plan& plan)
    : plan_(plan), unwritable_(plan.unwritable.begin(), plan.unwritable.end()) {
  require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, handover_.data()) == 0, "make a socket");
  if (!plan.guarded.empty()) {
    guard_.emplace(plan, [this](const std::string& path) { record_own_write(path); });
  }
}

void WriteWatcher::watch_this_process() const {
  close(handover_[0]);
  const int listener = install_notice_filter();
  if (listener < 0) {
    // The parent closes its end when it has seen the roots as they are.
    shutdown(handover_[1], SHUT_WR);
    read_from(handover_[1]);
    return;
  }
  require(send_descriptor(handover_[1], listener), "hand over the notices of writes");
  // A file operation runs without an exec, so it would stay as unreadable as its parent.
  if (plan_.file_operation) {
    prctl(PR_SET_DUMPABLE, 1);
  }
}

void WriteWatcher::begin() {
  std::signal(SIGIO, SIG_IGN);
  if (!plan_.recorded.empty()) {
    recorder_.emplace(plan_);
  }
  close(handover_[1]);
  listener_ = receive_descriptor(handover_[0]);
  if (listener_ < 0 && guard_) {
    guard_->note_unknown_writes();
  }
  if (listener_ < 0 && recorder_) {
    recorder_->ask_for_snapshot();
  }
  release_unless_holding();
}

void WriteWatcher::serve_while_polling(std::span<pollfd> others, int milliseconds) {
  std::vector<pollfd> watched{{.fd = is_holding() ? -1 : listener_, .events = POLLIN},
                              {.fd = recorder_ ? recorder_->requests() : -1, .events = POLLIN}};
  watched.insert(watched.end(), others.begin(), others.end());
  const int own_limit =
      sooner(recorder_ ? recorder_->time_to_settle() : -1, guard_ ? guard_->time_to_review() : -1);
  poll(watched.data(), watched.size(), sooner(milliseconds, own_limit));
  std::ranges::copy(std::span(watched).last(others.size()), others.begin());

  if ((watched[0].revents & POLLIN) != 0) {
    serve_notice();
  } else if (watched[0].revents != 0) {
    // Every process that could send a notice has ended.
    listener_ = -1;
  }
  if (guard_) {
    guard_->review_if_due();
  }
  if (recorder_) {
    if (watched[1].revents != 0) {
      recorder_->serve_request();
    }
    recorder_->settle_if_due();
  }
  release_unless_holding();
}

void WriteWatcher::finish() {
  if (guard_) {
    guard_->finish();
  }
  if (recorder_) {
    recorder_->finish();
  }
}

void WriteWatcher::sync() {
  if (recorder_) {
    recorder_->sync();
  }
}

void WriteWatcher::serve_notice() {
  auto notice = receive_notice(listener_);
  if (!notice) {
    return;
  }
  // This protects the denied paths that no mount does, such as those that do not exist yet.
  const auto is_written = [&](const PathSet& paths) { return writes_member_of(paths, *notice); };
  if (std::ranges::any_of(unwritable_, is_written)) {
    return answer_call(listener_, notice->id, EACCES);
  }
  if (guard_) {
    if (const auto error = guard_->save_mounted_settings(*notice)) {
      return answer_call(listener_, notice->id, *error);
    }
    guard_->note(*notice);
  }
  if (recorder_) {
    recorder_->note(*notice);
  }
  held_call_ = std::move(notice);
  release_unless_holding();
}

/// The guard's own changes are recorded as the program's, so that they are not taken for a person's.
void WriteWatcher::record_own_write(const std::string& path) {
  // No thread sleeps in a call of this number, so the recorder finds that it has returned.
  constexpr int no_call = -2;
  if (recorder_) {
    recorder_->note({.thread = getpid(), .system_call = no_call, .path = path});
  }
}

void WriteWatcher::release_unless_holding() {
  if (is_holding()) {
    return;
  }
  if (handover_[0] >= 0) {
    close(std::exchange(handover_[0], -1));
  }
  if (const auto call = std::exchange(held_call_, std::nullopt)) {
    if (guard_ && guard_->move_into_mounted_git(*call)) {
      answer_call(listener_, call->id, 0);
    } else {
      allow_call(listener_, call->id);
    }
  }
}

}  // namespace engine::sandbox::helper
