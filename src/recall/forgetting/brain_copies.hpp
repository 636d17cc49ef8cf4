#pragma once

// The copies of the brain that the Engine itself makes, before a migration and at a restore. They are there
// to go back to, so an erasure changes them in place and in their own format, and never removes one.

#include "recall/forgetting/brain_erasure.hpp"

namespace engine::recall {

std::set<fs::path> copies_of(const fs::path& brain);

/// When it returns without an error, the erased text is in neither the copy's file nor its log. Call it on a
/// worker.
CopyChanges erase_in_copy(const fs::path& copy, const PlanErasure& plan, bool is_dry_run, const Clock& clock,
                          const security::Redactor& redactor);

}  // namespace engine::recall
