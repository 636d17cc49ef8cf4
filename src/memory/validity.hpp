#pragma once

// The values of one subject and attribute follow one another in time: each one's window ends where the next
// visible one begins. A change to one fact can move only its own window and those just before it, so keeping
// them right costs the same however many values there are.

#include <string>
#include <vector>

#include "brain/database.hpp"
#include "memory/item.hpp"
#include "types/event_sink.hpp"

namespace engine::memory {

/// The facts, visible or not, whose windows this one ends.
std::vector<ItemKey> facts_replaced_by(brain::Database& database, ItemKey key);

/// The facts whose windows may be wrong after this item was added, moved in time, hidden or shown.
std::vector<ItemKey> windows_near(brain::Database& database, ItemKey key);
/// The facts whose windows are wrong, among the subjects and attributes that have a fact from `first` on. It
/// reads all facts, so call it on a worker.
std::vector<ItemKey> unsettled_windows(brain::Database& database, ItemKey first);

/// Recomputes the windows of these facts, and reports each replacement as `fact_replaced`. Returns the ids
/// of those that are newly replaced.
std::vector<std::string> settle_windows(brain::Database& database, EventSink& sink,
                                        const std::vector<ItemKey>& keys);

/// Call it before a fact is erased. What it replaced stays ended, since erasing does not make that true
/// again.
void keep_replacements_by(brain::Database& database, ItemKey key);

}  // namespace engine::memory
