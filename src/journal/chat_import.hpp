#pragma once

// A chat client may bring a new task the conversation that it has had elsewhere.

#include <span>

#include "journal/journal.hpp"

namespace engine::journal {

struct ImportedMessage {
  Message message;
  /// See ChatStore::add_version. They are empty for a message that the Engine has put in.
  std::string client_key;
  std::string digest;
};

/// Writes the conversation into a hidden task, in slices.
Async<> import_messages(Journal& journal, std::int64_t hidden_task, std::span<ImportedMessage> messages);

/// Makes that the conversation of `task_id`, which must have none. Call it in the commit that opens its turn.
void take_imported(Journal& journal, std::int64_t hidden_task, std::string_view task_id);

}  // namespace engine::journal
