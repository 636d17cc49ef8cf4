#pragma once

#include <optional>
#include <set>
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

/// The ids of the messages up to `leaf` that some of the notes serve. The empty id stands for none.
std::set<std::string> messages_with_notes(brain::Database& database, std::int64_t task, std::int64_t leaf,
                                          const std::vector<memory::Note>& notes);

/// Gives a fork the notes as they stood in the turn of its last message.
void copy_notes_to_fork(brain::Database& database, const journal::Task& source, const journal::Task& fork);

Time written_at(const memory::Note& note);

/// The notes whose value is not the one that the history last shows, cut to fit in about `tokens`. Nothing if
/// there are none.
std::optional<ContextBlock> notes_not_shown(const std::vector<memory::Note>& notes,
                                            const journal::History& history, std::int64_t tokens);

}  // namespace engine::recall
