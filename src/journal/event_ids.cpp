#include "journal/event_ids.hpp"

#include <algorithm>

#include "brain/transaction.hpp"

namespace engine::journal {
namespace {

constexpr std::int64_t lease_microseconds = 10'000'000;

}  // namespace

EventIds::EventIds(brain::Database& database, const Clock& clock, std::string boot_id)
    : database_(database), clock_(clock), boot_id_(std::move(boot_id)) {
  brain::Rows lease = database_.query("SELECT ceiling, boot_id FROM event_id_lease");
  lease.next();
  const std::int64_t ceiling = lease.integer(0);
  // Resuming from the ceiling is always safe, but puts ids ahead of the clock. If only the process restarted,
  // no event was lost, so the newest stored id is enough.
  const bool clock_went_back = to_microseconds(clock_.now()) < ceiling - lease_microseconds;
  if (lease.view(1) != boot_id_ || clock_went_back) {
    last_ = ceiling;
  } else {
    last_ = database_.query_integer("SELECT max(last_id) FROM events").value_or(0);
  }
}

std::int64_t EventIds::take(std::size_t count) {
  const std::int64_t first = std::max(last_ + 1, to_microseconds(clock_.now()));
  const std::int64_t last = first + static_cast<std::int64_t>(count) - 1;
  if (last > ceiling_) {
    brain::Transaction transaction(database_, brain::Durability::synced);
    database_.execute("UPDATE event_id_lease SET ceiling = ?, boot_id = ?",
                      {last + lease_microseconds, boot_id_});
    transaction.commit();
    ceiling_ = last + lease_microseconds;
  }
  last_ = last;
  return first;
}

}  // namespace engine::journal
