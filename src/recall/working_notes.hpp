#pragma once

#include <optional>
#include <string>
#include <vector>

#include "journal/journal.hpp"
#include "memory/working_memory.hpp"
#include "types/event.hpp"

namespace engine::recall {

inline constexpr std::string_view notes_source = "working_memory";

/// Keeps a note of the task for a week, and tells the turn's clients. An empty value erases it. `message_id`
/// is the user's message that it serves.
void write_note(memory::WorkingMemory& working, TurnEvents& events, std::string_view task_id,
                memory::Note note, Time now);

/// Forks a task, and gives the fork the notes as they stood in the turn of its last message.
Result<journal::Task> fork_with_notes(journal::Journal& journal, memory::WorkingMemory& working,
                                      const journal::Task& source,
                                      const std::optional<std::string>& message_id,
                                      const std::string& new_task_id);

Time written_at(const memory::Note& note);

/// The notes whose value is not the one that the history last shows, cut to fit in about `tokens`. Nothing if
/// there are none.
std::optional<ContextBlock> notes_not_shown(const std::vector<memory::Note>& notes,
                                            const journal::History& history, std::int64_t tokens);

}  // namespace engine::recall
