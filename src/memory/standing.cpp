#include "memory/standing.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace engine::memory {
namespace {

using SourceTest = std::function<bool(const std::string& message_id, const std::string& written_for)>;

bool lacks_needed_sources(brain::Database& database, ItemKey key, const SourceTest& is_lost) {
  bool has_any = false;
  for (brain::Rows rows = database.query(R"(
      SELECT message_id, coalesce(written_for, ''), kind FROM memory_items CROSS JOIN memory_sources ON item = key
      WHERE key = ?)",
                                         {key});
       rows.next();) {
    const bool is_episode = static_cast<ItemKind>(rows.integer(2)) == ItemKind::episode;
    if (!is_lost(rows.text(0), rows.text(1))) {
      has_any = true;
    } else if (is_episode) {
      return true;
    }
    if (has_any && !is_episode) {
      return false;
    }
  }
  return !has_any;
}

}  // namespace

MessageState stored_state_of(brain::Database& database, const std::string& message_id) {
  const auto forgotten =
      database.query_integer("SELECT forgotten FROM memory_tombstones WHERE message_id = ?", {message_id});
  if (!forgotten) {
    return MessageState::kept;
  }
  return *forgotten != 0 ? MessageState::forgotten : MessageState::set_aside;
}

bool has_forgotten_sources(brain::Database& database, ItemKey key, const MessageStates& state_of) {
  return lacks_needed_sources(database, key,
                              [&](const std::string& message_id, const std::string& /*reply*/) {
                                return state_of(message_id) == MessageState::forgotten;
                              });
}

bool belongs_aside(brain::Database& database, ItemKey key, const MessageStates& state_of) {
  for (brain::Rows origins = database.query("SELECT origin FROM memory_echoes WHERE item = ?", {key});
       origins.next();) {
    if (state_of(origins.text(0)) == MessageState::set_aside) {
      return true;
    }
  }
  return lacks_needed_sources(database, key, [&](const std::string& message_id, const std::string& reply) {
    return state_of(message_id) != MessageState::kept ||
           (!reply.empty() && state_of(reply) == MessageState::set_aside);
  });
}

AffectedItems affected_by(brain::Database& database, const std::vector<std::string>& to_set_aside,
                          const std::vector<std::string>& to_bring_back) {
  std::map<std::string_view, MessageState> wanted;
  for (const std::string& id : to_bring_back) {
    wanted[id] = MessageState::kept;
  }
  for (const std::string& id : to_set_aside) {
    wanted[id] = MessageState::set_aside;
  }
  const MessageStates state_of = [&](const std::string& id) {
    const MessageState stored = stored_state_of(database, id);
    const auto moved = wanted.find(id);
    return moved == wanted.end() || stored == MessageState::forgotten ? stored : moved->second;
  };

  AffectedItems affected;
  std::set<ItemKey> seen;
  const auto add_items_of = [&](const std::string& id) {
    for (const ItemKey key : items_linked_to(database, id)) {
      if (!seen.insert(key).second) {
        continue;
      }
      const bool is_hidden = belongs_aside(database, key, state_of);
      if (database.query("SELECT 1 FROM memory_items WHERE key = ? AND set_aside != ?", {key, is_hidden})
              .next()) {
        const ItemRecord item = read_record(database, key);
        (is_hidden ? affected.hidden : affected.shown).push_back({item.id, item.kind, item.text});
      }
    }
  };
  std::ranges::for_each(to_bring_back, add_items_of);
  std::ranges::for_each(to_set_aside, add_items_of);
  return affected;
}

}  // namespace engine::memory
