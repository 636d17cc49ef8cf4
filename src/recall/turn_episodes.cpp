#include "recall/turn_episodes.hpp"

#include <algorithm>

#include "base/erased_text.hpp"
#include "base/text.hpp"
#include "journal/branches.hpp"
#include "recall/memory_tools.hpp"

namespace engine::recall {
namespace {

/// Indexing blocks the event loop, so only the start of a long message is kept.
constexpr std::size_t max_episode_bytes = 64 * 1024;

/// Whether a call of this reply had an item forgotten.
bool has_forgotten(const Message& reply, const memory::Forgetting& forgetting) {
  const auto is_gone = [&](const json::value& id) {
    return id.is_string() && forgetting.is_withdrawn(id.as_string());
  };
  return std::ranges::any_of(blocks_of<ToolCall>(reply), [&](const ToolCall* call) {
    return call->name == forget_tool_name && std::ranges::any_of(array_at(call->input, "ids"), is_gone);
  });
}

std::set<std::string> ids_up_to(journal::MessageStore& messages, std::optional<std::int64_t> leaf) {
  std::set<std::string> ids;
  messages.walk_back(leaf, [&](journal::StoredMessage& stored) {
    ids.insert(std::move(stored.message.id));
    return true;
  });
  return ids;
}

}  // namespace

void remember_branch(journal::Journal& journal, memory::Forgetting& forgetting,
                     const agent::BranchChange& change) {
  const std::set<std::string> path = ids_up_to(journal.messages, change.new_leaf);
  forgetting.bring_back({path.begin(), path.end()});
  if (change.is_edit) {
    std::vector<std::string> replaced;
    std::ranges::set_difference(ids_up_to(journal.messages, change.old_leaf), path,
                                std::back_inserter(replaced));
    std::erase_if(replaced, [&](const std::string& id) { return journal::is_shared_with_fork(journal, id); });
    forgetting.set_aside(replaced);
  }
}

void store_episodes(agent::Turn& turn, memory::Memory& memory) {
  if (!turn.memory.store) {
    return;
  }
  auto messages = turn.journal.messages.messages_of_turn(turn.log->task().key, turn.log->turn().key);
  const memory::Forgetting& forgetting = memory.forgetting();
  if (std::ranges::any_of(messages,
                          [&](const Message& message) { return has_forgotten(message, forgetting); })) {
    std::erase_if(messages, [](const Message& message) { return message.role == Role::assistant; });
  }
  std::string request_id;
  for (const Message& message : messages) {
    memory::Episode episode{
        .content = std::string(head_of(text_of(message), max_episode_bytes)),
        .occurred_at = message.created_at,
        .task_id = turn.task_id(),
        .speaker = std::string(name_of(message.role)),
        .source = "conversation",
        .provenance = {.sources = {{turn.task_id(), message.id}}, .scope = turn.memory.scope}};
    if (episode.content.empty() || episode.content == erased_text) {
      continue;
    }
    if (message.role == Role::user) {
      request_id = message.id;
    } else if (!request_id.empty()) {
      episode.provenance.origins = {request_id};
    }
    // It is refused only if it is blank, or if what it rests on has been withdrawn.
    std::ignore = memory.episodes().add(std::move(episode));
  }
}

}  // namespace engine::recall
