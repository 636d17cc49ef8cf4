#pragma once

// The part of a correction that grows with the data. It is stored in the commit that overwrites the item and
// done in slices afterwards, so a start can finish it after a crash. Hold `journal.rewrites` for all of it.

#include "recall/corrections/correction.hpp"

namespace engine::recall {

struct FollowUp {
  /// The id of the corrected item.
  std::string id;
  /// What it said and what it says, if it says something else now.
  std::string before;
  std::string after;
  /// The name that a person had and the one that they have, if they were renamed.
  std::string old_name;
  std::string new_name;
  /// The ids of the items whose recalled copies are out of date.
  std::set<std::string> shown;
};
BOOST_DESCRIBE_STRUCT(FollowUp, (), (id, before, after, old_name, new_name, shown))

void store_follow_up(brain::Database& database, const FollowUp& work);
/// Does the work, deletes its stored form, and adds to `result`.
Async<> follow_up(memory::Memory& memory, journal::Journal& journal, FollowUp work, Correction& result);
/// Does all that is stored.
Async<> finish_corrections(memory::Memory& memory, journal::Journal& journal);

/// The entries of the profile that state a fact, in any scope, whether or not they still stand.
std::vector<memory::ItemRecord> entries_for(brain::Database& database, const std::string& fact_id);
/// Gives an entry of the profile new words. It would go on stating the old thing in every request, so it is
/// erased if there are none that fit. If it changes, it is added to `result`.
void restate_entry(memory::Memory& memory, const memory::ItemRecord& entry,
                   const std::optional<std::string>& words, Correction& result);

}  // namespace engine::recall
