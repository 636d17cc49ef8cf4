#include "journal/chat_import.hpp"

#include "journal/chat_store.hpp"
#include "journal/hidden_tasks.hpp"

namespace engine::journal {

Async<> import_messages(Journal& journal, std::int64_t hidden_task, std::span<ImportedMessage> messages) {
  brain::Database& database = journal.brain.database();
  const Time now = journal.clock.now();
  std::optional<std::int64_t> leaf;
  co_await write_in_slices(journal.brain, messages, [&](ImportedMessage& imported) {
    imported.message.created_at = now;
    leaf = journal.messages.append(hidden_task, no_turn, leaf, imported.message, 0);
    if (!imported.client_key.empty()) {
      ChatStore(database).add_version(hidden_task, imported.client_key, *leaf, imported.digest);
    }
    imported = {};
  });
  journal.tasks.set_leaf(hidden_task, leaf);
}

void take_imported(Journal& journal, std::int64_t hidden_task, std::string_view task_id) {
  brain::Database& database = journal.brain.database();
  const std::optional<std::int64_t> leaf = journal.tasks.get(hidden_task).leaf;
  const std::optional<std::int64_t> rewound = journal.tasks.key_of(task_id);
  if (rewound) {
    database.execute("UPDATE messages SET task = ? WHERE task = ?", {rewound, hidden_task});
    database.execute("UPDATE chat_messages SET task = ? WHERE task = ?", {rewound, hidden_task});
    journal.tasks.set_leaf(*rewound, leaf);
  } else {
    reveal_task(database, hidden_task, task_id, journal.clock.now());
  }
  ChatStore(database).note_history(rewound.value_or(hidden_task), leaf.value_or(0), 0);
}

}  // namespace engine::journal
