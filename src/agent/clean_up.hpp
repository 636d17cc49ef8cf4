#pragma once

// What a long turn leaves in the journal is too much to delete in the commit that ends it.

#include "journal/journal.hpp"

namespace engine::agent {

/// Turns the messages of the task's sub-agents into past steps, if they are many. None may be running, or be
/// able to resume.
Async<> retire_sub_agents(journal::Journal& journal, std::int64_t task);

/// For a turn that has ended.
Async<> drop_records(journal::Journal& journal, std::int64_t turn);

}  // namespace engine::agent
