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
  if (spent_until_ > now && !is_resting_) {
    set_resting(true);
    rest_.set(interval, [this] { set_resting(false); });
  }
}

/// Below the mark the kernel wakes nobody, unless the peer closes. Lowering it reports what has come
/// meanwhile.
void ReadPace::set_resting(bool is_resting) {
  if (std::exchange(is_resting_, is_resting) != is_resting) {
    const int mark = is_resting ? bulk_bytes : 1;
    setsockopt(socket_, SOL_SOCKET, SO_RCVLOWAT, &mark, sizeof mark);
  }
}

}  // namespace engine::net
