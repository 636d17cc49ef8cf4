#pragma once

#include "base/async.hpp"
#include "base/async_mutex.hpp"
#include "brain/brain.hpp"

namespace engine::memory {

/// Takes what was deleted out of the brain's bytes. SQLite overwrites deleted rows, but the keyword index
/// keeps deleted words, the write-ahead log keeps old pages, and pages keep rows that have moved.
class Scrubber {
 public:
  explicit Scrubber(brain::Brain& brain) : brain_(brain), database_(brain.database()) {}

  /// Whether an erasure has not been followed by a whole scrub, as after a crash.
  [[nodiscard]] bool is_due() const;
  /// Works in short steps on the event loop. `unavailable` if a reader holds the log for a minute.
  Async<Result<>> scrub();
  /// A job that reads the brain again and again calls this in between, or a scrub would wait for its end.
  Async<> let_finish();

 private:
  Async<> purge_keywords();
  Async<bool> empty_log();
  Async<bool> wipe_pages();

  brain::Brain& brain_;
  brain::Database& database_;
  AsyncMutex scrubs_;
};

}  // namespace engine::memory
