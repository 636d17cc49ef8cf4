#include "journal/fork.hpp"

#include <algorithm>

#include "base/ids.hpp"
#include "journal/branches.hpp"
#include "journal/hidden_tasks.hpp"
#include "journal/task_labels.hpp"

namespace engine::journal {
namespace {

/// A result for each call of the last round up to `leaf` that has none yet.
std::vector<Message> missing_results(MessageStore& messages, std::int64_t leaf, Time now) {
  std::vector<Message> missing;
  std::size_t answered = 0;
  messages.walk_back(leaf, [&](const StoredMessage& stored) {
    if (stored.message.role == Role::tool) {
      ++answered;
      return true;
    }
    const auto calls = blocks_of<ToolCall>(stored.message);
    for (std::size_t index = answered; index < calls.size(); ++index) {
      const ToolResult result{
          calls[index]->id,
          tool_failure(Reason::outcome_unknown,
                       "the conversation was forked before this call's result. Check before you repeat it.")};
      missing.push_back({.id = new_id("msg"), .role = Role::tool, .content = {result}, .created_at = now});
    }
    return false;
  });
  return missing;
}

Result<> check_id_is_free(Journal& journal, std::string_view new_task_id) {
  if (journal.tasks.find(new_task_id)) {
    return fail(ErrorCode::conflict, "`new_task_id` names a task that exists", {{"field", "new_task_id"}});
  }
  return {};
}

struct ForkedPath {
  /// Oldest first.
  std::vector<std::int64_t> keys;
  std::set<std::string> media_digests;
};

ForkedPath read_forked_path(brain::Database& database, std::int64_t last) {
  ForkedPath path;
  MessageStore(database).walk_back(last, [&](const StoredMessage& stored) {
    path.keys.push_back(stored.key);
    for (const MediaBlock* media : media_in(stored.message)) {
      path.media_digests.insert(media->digest);
    }
    return true;
  });
  std::ranges::reverse(path.keys);
  return path;
}

std::vector<std::string> items_recalled_in(brain::Database& database, std::int64_t task) {
  std::vector<std::string> ids;
  for (brain::Rows rows = database.query("SELECT item_id FROM recalls WHERE task = ?", {task});
       rows.next();) {
    ids.push_back(rows.text(0));
  }
  return ids;
}

}  // namespace

Result<std::int64_t> end_of_fork(Journal& journal, const Task& source,
                                 const std::optional<std::string>& message_id, std::string_view new_task_id) {
  TRY(check_id_is_free(journal, new_task_id));
  if (message_id) {
    return TRY(find_message(journal, source, *message_id, "message_id")).key;
  }
  if (!source.leaf) {
    return fail(ErrorCode::conflict, "The task has been rewound to its start, so there is nothing to fork");
  }
  return *source.leaf;
}

Async<MessageCopies> copy_conversation(Journal& journal, const Task& source, std::int64_t last,
                                       std::int64_t fork) {
  brain::Database& database = journal.brain.database();
  journal.tasks.set_memory(fork, source.memory);
  journal.tasks.copy_soul_and_timezone(source.key, fork);
  journal.tasks.set_workspace(fork, source.workspace);

  const ForkedPath path =
      co_await journal.brain.read([last](brain::Database& reader) { return read_forked_path(reader, last); });
  co_await write_in_slices(journal.brain, path.media_digests, [&](const std::string& digest) {
    database.execute("INSERT OR IGNORE INTO media_uses VALUES (?, ?)", {fork, digest});
  });
  MessageCopies copies;
  std::optional<std::int64_t> leaf;
  co_await write_in_slices(journal.brain, path.keys, [&](std::int64_t key) {
    leaf = database.insert(R"(
        INSERT INTO messages (task, turn, parent, id, position, role, origin, created_at, context_tokens,
                              context_view, content, usage)
        SELECT ?, ?, ?, id, position, role, origin, created_at, context_tokens, context_view, content, usage
        FROM messages WHERE key = ?)",
                           {fork, no_turn, leaf, key});
    copies[key] = *leaf;
  });
  for (Message& result : missing_results(journal.messages, leaf.value(), journal.clock.now())) {
    leaf = journal.messages.append(fork, no_turn, leaf, result, 0);
  }
  journal.tasks.set_leaf(fork, leaf);

  // The source may have a turn running. These are read last, so that they cover all that the copies show.
  const std::vector<std::string> recalled = co_await journal.brain.read(
      [&](brain::Database& reader) { return items_recalled_in(reader, source.key); });
  co_await write_in_slices(journal.brain, recalled,
                           [&](const std::string& item_id) { journal.tasks.add_recall(fork, item_id); });
  co_return copies;
}

Result<Task> reveal_fork(Journal& journal, const Task& source, std::int64_t fork,
                         std::string_view new_task_id, std::int64_t event_id) {
  TRY(check_id_is_free(journal, new_task_id));
  brain::Database& database = journal.brain.database();
  const Time now = journal.clock.now();
  reveal_task(database, fork, new_task_id, now);
  journal.tasks.save(new_task_id, source.agent, now);
  set_labels(database, fork, labels_of(database, source.key));
  journal.tasks.settle(fork, event_id, now);
  return journal.tasks.get(fork);
}

}  // namespace engine::journal
