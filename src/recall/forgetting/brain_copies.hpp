#pragma once

// The copies of the brain that the Engine itself makes, before a migration and at a restore. They are there
// to go back to, so an erasure changes them in place and in their own format, and never removes one.

#include <functional>

#include "recall/forgetting/brain_erasure.hpp"

namespace engine::recall {

/// The stores that an erasure needs, over a connection of the caller's. They report no events, so
/// they suit a copy of the brain, a worker and a dry run.
class DetachedStores {
 public:
  DetachedStores(brain::Database& database, const Clock& clock, const security::Redactor& redactor)
      : ledger_(database, clock, redactor), notes_(database, clock) {}

  [[nodiscard]] BrainStores stores() { return {ledger_.database(), forgetting_, notes_}; }
  [[nodiscard]] memory::Forgetting& forgetting() { return forgetting_; }

 private:
  struct NoSink : EventSink {
    void report(Report /*report*/) override {}
  };

  NoSink sink_;
  memory::ItemLedger ledger_;
  memory::Knowledge knowledge_{ledger_, sink_, /*max_rule_bytes=*/0};
  memory::Forgetting forgetting_{ledger_, knowledge_};
  memory::WorkingMemory notes_;
};

using Erase = std::function<BrainErasure(const BrainStores&)>;

std::set<fs::path> copies_of(const fs::path& brain);

/// When it returns without an error, the erased text is in neither the copy's file nor its log. Call it on a
/// worker.
CopyChanges erase_in_copy(const fs::path& copy, const Erase& erase, bool is_dry_run, const Clock& clock,
                          const security::Redactor& redactor);

}  // namespace engine::recall
