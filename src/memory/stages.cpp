#include "memory/stages.hpp"

#include "base/off_loop.hpp"
#include "brain/transaction.hpp"

namespace engine::memory {

Async<Result<>> Stages::write(std::function<Async<Result<>>(StageKey)> fill,
                              std::function<Result<>()> finish) {
  const StageKey stage{ledger_.database().insert("INSERT INTO memory_open_stages DEFAULT VALUES", {})};
  in_use_.insert(stage);
  Result<> result;
  try {
    result = co_await fill_and_publish(stage, std::move(fill), std::move(finish));
  } catch (const brain::StorageError& failure) {
    result = std::unexpected(failure.to_error());
  }
  in_use_.erase(stage);
  if (!result) {
    co_await sweep();
  }
  co_return result;
}

Async<Result<>> Stages::in_slices(std::size_t count, std::function<Result<>(std::size_t)> step) {
  for (std::size_t index = 0; index < count;) {
    co_await yield_to_loop();
    const TimeSlice slice;
    brain::Transaction transaction(ledger_.database());
    do {
      CO_TRY(step(index++));
    } while (index < count && !slice.is_spent());
    transaction.commit();
  }
  co_return Result<>();
}

Async<> Stages::sweep() {
  std::vector<std::int64_t> abandoned =
      keys_of(ledger_.database().query("SELECT key FROM memory_open_stages"));
  std::erase_if(abandoned, [this](std::int64_t stage) { return in_use_.contains(StageKey{stage}); });
  for (const std::int64_t stage : abandoned) {
    while (delete_some(stage)) {
      co_await yield_to_loop();
    }
  }
}

Async<Result<>> Stages::fill_and_publish(StageKey stage, std::function<Async<Result<>>(StageKey)> fill,
                                         std::function<Result<>()> finish) {
  CO_TRY(co_await fill(stage));
  brain::Transaction transaction(ledger_.database(), brain::Durability::synced);
  ledger_.database().execute("DELETE FROM memory_open_stages WHERE key = ?", {std::to_underlying(stage)});
  if (finish) {
    CO_TRY(finish());
  }
  transaction.commit();
  co_return Result<>();
}

bool Stages::delete_some(std::int64_t stage) {
  brain::Database& database = ledger_.database();
  brain::Transaction transaction(database);
  const auto keys =
      keys_of(database.query("SELECT key FROM memory_items WHERE stage = ? AND stage > 0 LIMIT 50", {stage}));
  for (const ItemKey key : keys) {
    ledger_.erase(key);
  }
  if (keys.empty()) {
    database.execute("DELETE FROM memory_open_stages WHERE key = ?", {stage});
  }
  transaction.commit();
  return !keys.empty();
}

}  // namespace engine::memory
