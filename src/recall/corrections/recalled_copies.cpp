#include "recall/corrections/recalled_copies.hpp"

#include <algorithm>
#include <map>

#include "brain/transaction.hpp"
#include "journal/erasure_draft.hpp"
#include "journal/hidden_tasks.hpp"
#include "memory/profile.hpp"
#include "recall/forgetting/exposure.hpp"
#include "recall/memory_lines.hpp"

namespace engine::recall {
namespace {

constexpr std::size_t max_item_bytes = 1000;

/// Empty if the item has gone, or is an entry of the profile.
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

/// Rewrites the copies of some items in one task or sub-agent.
class TaskCopies {
 public:
  TaskCopies(memory::Memory& memory, journal::Journal& journal, std::int64_t task,
             std::vector<std::string> ids)
      : memory_(memory),
        journal_(journal),
        database_(journal.brain.database()),
        task_(task),
        ids_(std::move(ids)) {}

  Async<> refresh() {
    if (brain::Rows soul =
            database_.query("SELECT soul FROM tasks WHERE key = ? AND soul IS NOT NULL", {task_});
        soul.next() && names_an_item(soul.view(0))) {
      journal::drop_soul(database_, task_);
    }
    // Records go first, since a running turn makes messages of them.
    update_records();
    const Holders holders =
        co_await journal_.brain.read([this](brain::Database& reader) { return find_holders(reader); });
    co_await journal::write_in_slices(journal_.brain, holders.messages, [&](std::int64_t message) {
      update_message(message, message > holders.messages.front());
    });
    co_await journal::write_in_slices(journal_.brain, holders.commits,
                                      [this](std::int64_t commit) { update_commit(commit); });
  }

 private:
  struct Holders {
    /// The messages with a copy, and those after the first of them that have reasoning, in order.
    std::vector<std::int64_t> messages;
    std::vector<std::int64_t> commits;
  };

  [[nodiscard]] bool names_an_item(std::string_view text) const {
    return std::ranges::any_of(ids_, [&](const std::string& id) { return text.contains(id); });
  }

  void update_records() {
    journal::ErasureDraft draft(database_);
    draft.edit_records(task_, [this](json::object& record) {
      if (json::value* result = record.if_contains("result"); result != nullptr && result->is_object()) {
        update_block(result->as_object());
      }
    });
    for (const auto& [key, edit] : draft.records) {
      journal::make_edit(database_, edit);
    }
  }

  [[nodiscard]] Holders find_holders(brain::Database& reader) const {
    Holders holders;
    for (brain::Rows rows =
             reader.query("SELECT key, content FROM messages WHERE task = ? ORDER BY key", {task_});
         rows.next();) {
      if (names_an_item(rows.view(1)) ||
          (!holders.messages.empty() && rows.view(1).contains(R"("type":"thinking")"))) {
        holders.messages.push_back(rows.integer(0));
      }
    }
    for (brain::Rows rows = reader.query("SELECT last_id, body FROM events WHERE task = ?", {task_});
         rows.next();) {
      if (names_an_item(rows.view(1))) {
        holders.commits.push_back(rows.integer(0));
      }
    }
    return holders;
  }

  void update_message(std::int64_t message, bool follows_a_copy) {
    if (!database_.query("SELECT 1 FROM messages WHERE key = ?", {message}).next()) {
      return;
    }
    const journal::MessageBody before = journal::read_body(database_, message);
    journal::MessageBody body = before;
    bool has_new_lines = false;
    for (json::value& block : body.blocks) {
      if (block.at("type") == "context" || block.at("type") == "result") {
        has_new_lines = update_block(block.as_object()) || has_new_lines;
      } else if (block.at("type") == "thinking" && follows_a_copy) {
        // Signed reasoning is valid only after the very messages that it followed.
        block.as_object().erase("opaque");
      }
    }
    if (body == before) {
      return;
    }
    journal::write_body(database_, message, body);
    if (has_new_lines) {
      journal::void_signed_reasoning(database_, task_);
    }
    // A running turn then reads its history anew.
    ++journal_.erasures;
  }

  void update_commit(std::int64_t commit) {
    journal::edit_commit(database_, task_, commit, [this](Event& event) {
      if (auto* retrieved = std::get_if<event::MemoryRetrieved>(&event)) {
        json::value& items = retrieved->items.value;
        update_recalled_items(target_for(dump(items)), items.as_array());
      } else if (auto* finished = std::get_if<event::ToolFinished>(&event)) {
        json::object result{{"text", finished->output.value}};
        update_block(result);
        finished->output.value = string_at(result, "text");
      }
    });
  }

  /// Returns whether the block's text showed one of the items.
  bool update_block(json::object& block) const {
    const std::string_view text = string_at(block, "text");
    return text.contains(memory_block_start) &&
           !update_recalled_lines(target_for(text), block.at("text")).empty();
  }

  /// The items are read anew for each copy, since they may be forgotten or corrected in between.
  [[nodiscard]] Target target_for(std::string_view copy) const {
    Target target;
    for (const std::string& id : ids_) {
      if (!copy.contains(id)) {
        continue;
      }
      if (const std::string line = current_line(memory_, id); !line.empty()) {
        target.traces.add_item(id, Traces::ItemFate::changed);
        target.new_lines[id] = parse_stored_json(line).as_object();
      } else if (memory_.forgetting().is_withdrawn(id) || memory_.profile().find(id)) {
        // A task is told again of each standing entry of the profile that it lacks.
        target.traces.add_item(id, Traces::ItemFate::erased);
      }
    }
    return target;
  }

  memory::Memory& memory_;
  journal::Journal& journal_;
  brain::Database& database_;
  std::int64_t task_;
  std::vector<std::string> ids_;
};

}  // namespace

Async<> refresh_recalled_copies(memory::Memory& memory, journal::Journal& journal,
                                std::set<std::string> ids) {
  const auto ids_by_task = co_await journal.brain.read([&](brain::Database& reader) {
    std::map<std::int64_t, std::vector<std::string>> found;
    for (const std::string& id : ids) {
      for (const std::int64_t root : journal::tasks_that_recalled(reader, id)) {
        for (const std::int64_t task :
             reader.query_integers("SELECT key FROM tasks WHERE key = ?1 OR root = ?1", {root})) {
          found[task].push_back(id);
        }
      }
    }
    return found;
  });
  for (const auto& [task, recalled] : ids_by_task) {
    TaskCopies copies(memory, journal, task, recalled);
    co_await copies.refresh();
  }
}

}  // namespace engine::recall
