#include "recall/turn_episodes.hpp"

#include <algorithm>

#include "base/erased_text.hpp"
#include "base/text.hpp"
#include "journal/erasure.hpp"
#include "journal/hidden_tasks.hpp"
#include "recall/forgetting/forget_tool.hpp"
#include "recall/forgetting/steps.hpp"

namespace engine::recall {
namespace {

/// Indexing blocks the event loop, so only the start of a long message is kept.
constexpr std::size_t max_episode_bytes = 64 * 1024;
/// A turn with more than either of these is remembered in slices.
constexpr std::int64_t max_messages_at_once = 16;
constexpr std::int64_t max_bytes_at_once = 32 * 1024;

/// Whether a call of this reply had an item forgotten.
bool has_forgotten(const Message& reply, brain::Database& database) {
  const auto is_gone = [&](const json::value& id) {
    return id.is_string() && memory::has_tombstone(database, id.as_string());
  };
  return std::ranges::any_of(blocks_of<ToolCall>(reply), [&](const ToolCall* call) {
    return call->name == forget_tool_name && std::ranges::any_of(array_at(call->input, "ids"), is_gone);
  });
}

struct EndingTurn {
  std::int64_t task;
  std::int64_t key;
  std::string task_id;
  std::string scope;
};

EndingTurn ending_turn(const agent::Turn& turn) {
  return {turn.log->task().key, turn.log->turn().key, turn.task_id(), turn.memory.scope};
}

/// What the user and the assistant have said in a turn.
struct TurnSize {
  std::int64_t last_message;
  bool is_long;
};

TurnSize size_of(brain::Database& database, const EndingTurn& turn) {
  brain::Rows row = database.query(R"(
      SELECT coalesce(max(key), 0), count(*) > ?3 OR (
        SELECT total(length(CAST(content AS BLOB))) FROM messages WHERE task = ?1 AND turn = ?2 AND role != 'tool') > ?4
      FROM messages WHERE task = ?1 AND turn = ?2 AND role != 'tool')",
                                   {turn.task, turn.key, max_messages_at_once, max_bytes_at_once});
  row.next();
  return {row.integer(0), row.integer(1) != 0};
}

std::vector<memory::Episode> episodes_of(brain::Database& database, const EndingTurn& turn) {
  auto messages = journal::MessageStore(database).messages_of_turn(turn.task, turn.key);
  if (std::ranges::any_of(messages,
                          [&](const Message& message) { return has_forgotten(message, database); })) {
    std::erase_if(messages, [](const Message& message) { return message.role == Role::assistant; });
  }
  std::vector<memory::Episode> episodes;
  std::string request_id;
  for (const Message& message : messages) {
    memory::Episode episode{.content = std::string(head_of(text_of(message), max_episode_bytes)),
                            .occurred_at = message.created_at,
                            .task_id = turn.task_id,
                            .speaker = std::string(name_of(message.role)),
                            .source = "conversation",
                            .provenance = {.sources = {{turn.task_id, message.id}}, .scope = turn.scope}};
    if (episode.content.empty() || episode.content == erased_text) {
      continue;
    }
    if (message.role == Role::user) {
      request_id = message.id;
    } else if (!request_id.empty()) {
      episode.provenance.origins = {request_id};
    }
    episodes.push_back(std::move(episode));
  }
  return episodes;
}

/// An episode is refused only if it is blank, or if what it rests on has been withdrawn.
void remember(memory::Memory& memory, memory::Episode& episode) {
  if (!memory.episodes().said_in(episode.provenance.sources.front().message_id)) {
    std::ignore = memory.episodes().add(std::move(episode));
  }
}

}  // namespace

void store_episodes(agent::Turn& turn, memory::Memory& memory, std::int64_t stored_to) {
  brain::Database& database = turn.journal.brain.database();
  const EndingTurn ending = ending_turn(turn);
  if (!turn.memory.store || (stored_to > 0 && size_of(database, ending).last_message == stored_to)) {
    return;
  }
  for (memory::Episode& episode : episodes_of(database, ending)) {
    remember(memory, episode);
  }
}

Async<std::optional<std::int64_t>> store_episodes_ahead(agent::Turn& turn, memory::Memory& memory) {
  brain::Database& database = turn.journal.brain.database();
  const EndingTurn ending = ending_turn(turn);
  const TurnSize size = size_of(database, ending);
  if (!turn.memory.store || !size.is_long) {
    co_return std::nullopt;
  }
  const auto no_erasure = co_await turn.journal.rewrites.lock();
  co_await wait_for_erasure(memory, turn.journal);
  // The turn has yet to be cleared of what was forgotten while it ran.
  if (journal::count_pending_erasure(database, ending.key) > 0) {
    co_return std::nullopt;
  }
  std::vector<memory::Episode> episodes = co_await turn.journal.brain.read([&](brain::Database& reader) {
    const brain::Transaction snapshot(reader);
    return episodes_of(reader, ending);
  });
  co_await journal::write_in_slices(turn.journal.brain, episodes,
                                    [&](memory::Episode& episode) { remember(memory, episode); });
  co_return size.last_message;
}

}  // namespace engine::recall
