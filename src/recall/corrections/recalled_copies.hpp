#pragma once

#include <set>
#include <string>

#include "journal/journal.hpp"
#include "memory/memory.hpp"

namespace engine::recall {

/// Makes each copy of these items, in every task that recalled them, read as the item does now. It rewrites
/// one message at a time, and lets the loop run in between.
Async<> refresh_recalled_copies(memory::Memory& memory, journal::Journal& journal, std::set<std::string> ids);

}  // namespace engine::recall
