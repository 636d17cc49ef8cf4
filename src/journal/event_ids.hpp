#pragma once

#include <cstdint>
#include <string>

#include "brain/database.hpp"

namespace engine::journal {

/// Event ids: a microsecond clock that only rises, across restarts, power cuts and changes to the wall clock.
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
