#include "memory/scrub.hpp"

#include "brain/checkpointer.hpp"
#include "brain/page_residue.hpp"
#include "memory/search/keyword_index.hpp"

namespace engine::memory {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t pages_per_step = 512;

std::int64_t unscrubbed(brain::Database& database) {
  return database.query_integer("SELECT unscrubbed FROM memory_state").value();
}

}  // namespace

bool Scrubber::is_due() const {
  return unscrubbed(database_) > 0;
}

Async<Result<>> Scrubber::scrub() {
  const auto lock = co_await scrubs_.lock();
  const std::int64_t erasures = unscrubbed(database_);
  if (erasures > 0) {
    co_await purge_keywords();
  }
  if (!co_await empty_log() || !co_await wipe_pages()) {
    co_return fail(ErrorCode::unavailable,
                   "it is erased, but a long read of the brain keeps a copy in the log until the next scrub");
  }
  if (erasures > 0) {
    database_.execute("UPDATE memory_state SET unscrubbed = unscrubbed - ?", {erasures});
  }
  co_return Result<>();
}

Async<> Scrubber::let_finish() {
  const auto lock = co_await scrubs_.lock();
}

Async<> Scrubber::purge_keywords() {
  begin_keyword_purge(database_);
  do {
    co_await yield_to_loop();
  } while (continue_keyword_purge(database_));
}

Async<bool> Scrubber::wipe_pages() {
  const std::vector<std::int64_t> pages = co_await brain_.read(brain::pages_with_residue);
  for (std::span<const std::int64_t> rest = pages; !rest.empty();) {
    co_await yield_to_loop();
    // Turns may have written meanwhile, and a newer version of a page would bring its residue back.
    if (!co_await empty_log()) {
      co_return false;
    }
    const auto step = rest.first(std::min(rest.size(), pages_per_step));
    brain::wipe_residue(database_, step);
    rest = rest.subspan(step.size());
  }
  co_return true;
}

/// The loop must not wait for SQLite's lock, so it tries again until the readers have gone.
Async<bool> Scrubber::empty_log() {
  co_await brain::copy_log(brain_);
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  for (Duration pause = 1ms; database_.query_integer("PRAGMA wal_checkpoint(TRUNCATE)") != 0;
       pause = std::min<Duration>(pause * 2, 50ms)) {
    if (std::chrono::steady_clock::now() > deadline) {
      co_return false;
    }
    co_await sleep_for(pause);
  }
  co_return true;
}

}  // namespace engine::memory
