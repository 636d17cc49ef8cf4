#include "net/read_pace.hpp"

#include <algorithm>
#include <utility>

#include <sys/socket.h>

namespace engine::net {
namespace {

constexpr Duration interval(16);
constexpr int free_reads = 32;
constexpr int bulk_bytes = 16384;

}  // namespace

void ReadPace::note_read() {
  const auto now = std::chrono::steady_clock::now();
  spent_until_ = std::clamp(spent_until_ + interval, now - (free_reads * interval), now + interval);
  if (spent_until_ > now && !is_throttled_) {
    set_throttled(true);
    unthrottle_.set(interval, [this] { set_throttled(false); });
  }
}

/// The kernel reports nothing below the low-water mark, unless the peer closes. Lowering the mark reports
/// what has arrived meanwhile.
void ReadPace::set_throttled(bool is_throttled) {
  if (std::exchange(is_throttled_, is_throttled) != is_throttled) {
    const int mark = is_throttled ? bulk_bytes : 1;
    setsockopt(socket_, SOL_SOCKET, SO_RCVLOWAT, &mark, sizeof mark);
  }
}

}  // namespace engine::net
