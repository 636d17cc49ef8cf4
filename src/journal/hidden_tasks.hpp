#pragma once

// Some work is too large for one commit, and must still happen whole or not at all: a fork, an import, an
// upload. It goes into a hidden task over many small commits, and one last commit reveals that task or takes
// what it holds. A task is hidden while its `root` is its own key. Those that a crash leaves are dropped at
// the next start.

#include <functional>

#include "base/off_loop.hpp"
#include "brain/checkpointer.hpp"
#include "brain/transaction.hpp"
#include "journal/journal.hpp"

namespace engine::journal {

/// Gives `work` the key of a new hidden task. Afterwards it drops the task, unless the work has revealed it.
Async<> with_hidden_task(Journal& journal, std::function<Async<>(std::int64_t task)> work);

/// Gives a hidden task an id that no other task has.
void reveal_task(brain::Database& database, std::int64_t task, std::string_view id, Time now);
/// Hides a task, and frees its id.
void hide_task(brain::Database& database, std::int64_t task);

std::vector<std::int64_t> hidden_tasks(brain::Database& database);
/// Those that `with_hidden_task` could not drop, since storage failed. Each is given only once.
std::vector<std::int64_t> take_abandoned_tasks(brain::Database& database);
/// Deletes the task in slices, with the media that no other task uses. It does nothing unless it is hidden.
Async<> drop_hidden_task(Journal& journal, std::int64_t task);

/// Calls `write` for each of `items`, in one commit for each slice of time.
template <class Items, class Write>
Async<> write_in_slices(brain::Brain& brain, Items& items, Write write) {
  brain::LogPace pace(brain);
  auto item = std::ranges::begin(items);
  for (TimeSlice slice; item != std::ranges::end(items); co_await slice.yield_if_spent()) {
    brain::Transaction transaction(brain.database());
    do {
      write(*item++);
    } while (item != std::ranges::end(items) && !slice.is_spent());
    transaction.commit();
    co_await pace.keep();
  }
}

}  // namespace engine::journal
