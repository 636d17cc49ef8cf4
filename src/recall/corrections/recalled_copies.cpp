#include "recall/corrections/recalled_copies.hpp"

#include <map>

#include "brain/transaction.hpp"
#include "journal/erasure.hpp"
#include "recall/forgetting/turn_traffic.hpp"
#include "recall/memory_lines.hpp"

namespace engine::recall {
namespace {

constexpr std::size_t max_item_bytes = 1000;

/// Empty if the item has gone.
std::string current_line(memory::Memory& memory, const std::string& id) {
  if (auto episode = memory.episodes().find(id)) {
    // The line stays, since it shows forgetting from where on the task had the episode in view.
    if (episode->outdated_at) {
      episode->content = "[This has since been corrected.]";
    }
    return line_of(*episode, max_item_bytes);
  }
  if (const auto fact = memory.knowledge().find(id)) {
    return line_of(*fact, fact->type == memory::FactType::rule ? fact->content.size() : max_item_bytes);
  }
  const auto person = memory.people().find(id);
  return person ? line_of(*person, max_item_bytes) : "";
}

/// The target has no text to cut, so forgetting's walk changes nothing but the lines.
void rewrite_lines(brain::Database& database, std::int64_t task, const Target& target) {
  const journal::TaskOutline outline = journal::read_outline(database, task);
  TaskChanges changes;
  CensoredConversation conversation = censor_conversation(database, task, outline, target, {}, changes);
  censor_events(database, task, outline, target, conversation, changes);
  censor_records(database, task, outline, target, conversation);
  for (const std::int64_t sub_agent : outline.sub_agents) {
    rewrite_lines(database, sub_agent, target);
  }
}

void refresh_task(memory::Memory& memory, journal::Journal& journal, std::int64_t task,
                  const std::vector<std::string>& ids) {
  Target target;
  for (const std::string& id : ids) {
    if (const std::string line = current_line(memory, id); !line.empty()) {
      target.traces.add_item(id, Traces::ItemFate::changed);
      target.new_lines[id] = parse_stored_json(line).as_object();
    } else if (memory.forgetting().is_withdrawn(id)) {
      // The correction has erased this entry of the profile.
      target.traces.add_item(id, Traces::ItemFate::erased);
    }
  }
  brain::Transaction transaction(journal.brain.database());
  rewrite_lines(journal.brain.database(), task, target);
  transaction.commit();
  // A running turn then reads its history anew.
  ++journal.erasures;
}

}  // namespace

Async<> refresh_recalled_copies(memory::Memory& memory, journal::Journal& journal,
                                std::set<std::string> ids) {
  const auto ids_by_task = co_await journal.brain.read([&](brain::Database& reader) {
    std::map<std::int64_t, std::vector<std::string>> found;
    for (const std::string& id : ids) {
      for (const std::int64_t task : journal::tasks_that_recalled(reader, id)) {
        found[task].push_back(id);
      }
    }
    return found;
  });
  for (const auto& [task, recalled] : ids_by_task) {
    co_await yield_to_loop();
    if (journal.brain.database().query("SELECT 1 FROM tasks WHERE key = ?", {task}).next()) {
      refresh_task(memory, journal, task, recalled);
    }
  }
}

}  // namespace engine::recall
