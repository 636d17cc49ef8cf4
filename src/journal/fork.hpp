#pragma once

// A fork is a new task with its own copy of a conversation. It is written as a hidden task, and whoever makes
// it holds `Journal::rewrites` meanwhile.

#include <map>
#include <set>
#include <string>

#include "journal/journal.hpp"

namespace engine::journal {

/// The key of each message's copy, by that of the source's message.
using MessageCopies = std::map<std::int64_t, std::int64_t>;

/// The key of the message at which the fork is to end: that of `message_id`, or the source's last.
Result<std::int64_t> end_of_fork(Journal& journal, const Task& source,
                                 const std::optional<std::string>& message_id, std::string_view new_task_id);

/// Gives the hidden task `fork` the source's settings, and its conversation up to `last`, in slices. Calls
/// whose results come after that point get an error result.
Async<MessageCopies> copy_conversation(Journal& journal, const Task& source, std::int64_t last,
                                       std::int64_t fork);

/// Call it in a transaction. `event_id` is a new one.
Result<Task> reveal_fork(Journal& journal, const Task& source, std::int64_t fork,
                         std::string_view new_task_id, std::int64_t event_id);

}  // namespace engine::journal
