#pragma once

#include <cstdint>
#include <string>

#include "brain/database.hpp"

namespace engine::journal {

/// An event's id is its time in microseconds. Ids must only rise, but the clock can go back and a power cut
/// can lose the newest events. So an upper bound, the lease, is synced ten seconds ahead, and ids resume from
/// it in those cases.
class EventIds {
 public:
  /// `boot_id` changes when the machine restarts, which is when committed events can have been lost.
  EventIds(brain::Database& database, const Clock& clock, std::string boot_id);

  /// The first of `count` consecutive ids. Call it outside a transaction: now and then it syncs a lease.
  std::int64_t take(std::size_t count);

 private:
  brain::Database& database_;
  const Clock& clock_;
  std::string boot_id_;
  std::int64_t last_ = 0;
  std::int64_t ceiling_ = 0;
};

}  // namespace engine::journal
