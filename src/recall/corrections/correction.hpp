#pragma once

// A correction overwrites an item for its owner, and then follows the records to what rested on the old text.
// It erases no conversation: that is forgetting's job. docs/guides/managing-memory.md says what each one
// does.

#include <set>
#include <string>

#include "journal/journal.hpp"
#include "memory/memory.hpp"

namespace engine::recall {

/// The ids of other items.
struct Correction {
  /// They were renamed, ended, erased or marked as outdated along with it.
  std::set<std::string> changed;
  /// They may still say the old thing, and stay as they are.
  std::set<std::string> left;
};

/// `patch` has the members to change. A member that equals the item's own is ignored, so a client may send
/// back all that it read. If it fails, nothing has changed.
Async<Result<Correction>> correct_item(memory::Memory& memory, journal::Journal& journal, memory::Store store,
                                       std::string id, json::value patch);

}  // namespace engine::recall
