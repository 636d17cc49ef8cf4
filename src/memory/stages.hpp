#pragma once

#include <functional>
#include <set>

#include "base/async.hpp"
#include "memory/ledger.hpp"

namespace engine::memory {

/// Bulk writes that never hold the event loop for long and yet are atomic: their items stay hidden until one
/// last, short transaction. What a failure or a crash leaves behind is never seen, and is swept away.
class Stages {
 public:
  explicit Stages(ItemLedger& ledger) : ledger_(ledger) {}

  /// Calls `fill`, and then `finish` inside the synced transaction that makes the items visible.
  Async<Result<>> write(std::function<Async<Result<>>(StageKey)> fill, std::function<Result<>()> finish = {});

  /// Calls `step` with 0 to `count` - 1, in transactions of a few milliseconds with the loop running in
  /// between. Stops at the first failure.
  Async<Result<>> in_slices(std::size_t count, std::function<Result<>(std::size_t)> step);

  /// Deletes the items of writes that never finished.
  Async<> sweep();

 private:
  Async<Result<>> fill_and_publish(StageKey stage, std::function<Async<Result<>>(StageKey)> fill,
                                   std::function<Result<>()> finish);
  /// Deletes some of the stage's items. Returns false when none was left.
  bool delete_some(std::int64_t stage);

  ItemLedger& ledger_;
  std::set<StageKey> in_use_;
};

}  // namespace engine::memory
