#include "recall/soul_prompt.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "agent/context/shown_history.hpp"
#include "base/embedded.hpp"
#include "base/text.hpp"
#include "brain/transaction.hpp"
#include "journal/erasure.hpp"
#include "memory/profile.hpp"
#include "recall/forgetting/exposure.hpp"
#include "recall/memory_lines.hpp"

namespace engine::recall {
namespace {

constexpr std::string_view patterns_heading = "What you have learned about working with this person:";
constexpr std::string_view profile_heading = "\n\n# Who the person is\n\n";

std::string list_of(std::string_view heading, const std::vector<std::string>& items) {
  return items.empty() ? "" : fmt::format("\n\n{}\n- {}", heading, fmt::join(items, "\n- "));
}

std::string describe(const memory::Soul& soul) {
  if (soul == memory::Soul()) {
    return "";
  }
  return fmt::format("\n\n# Who you are\n\n{}{}{}", soul.identity, list_of("Your values:", soul.values),
                     list_of(patterns_heading, soul.patterns));
}

std::string describe(const std::vector<memory::ProfileEntry>& profile) {
  if (profile.empty()) {
    return "";
  }
  std::string text = fmt::format("{}{}", profile_heading, embedded_file("prompts/profile.md"));
  for (const memory::ProfileEntry& entry : profile) {
    text += line_of(entry);
  }
  text.pop_back();
  return text;
}

bool shows_entry(std::string_view line) {
  return line.starts_with(memory_line_start) && line.contains(R"("type":"profile")");
}

/// Updates the ids of the entries that a reader takes to stand, once they have read `text`.
void follow_entries(std::set<std::string>& standing, std::string_view text) {
  for (const std::string_view line : split(text, '\n')) {
    if (const auto parsed = shows_entry(line) ? parse_json(line) : json::value();
        parsed && parsed->is_object()) {
      const std::string id(string_at(parsed->as_object(), "id"));
      if (parsed->as_object().contains("ended")) {
        standing.erase(id);
      } else {
        standing.insert(id);
      }
    }
  }
}

std::string_view profile_in(std::string_view text) {
  return text.substr(std::min(text.rfind(profile_heading), text.size()));
}

std::set<std::string> entries_in(std::string_view copy) {
  std::set<std::string> ids;
  follow_entries(ids, profile_in(copy));
  return ids;
}

std::string part_for(agent::Turn& turn, std::string_view copy) {
  const std::size_t profile = copy.size() - profile_in(copy).size();
  const std::size_t learned =
      std::min(copy.substr(0, profile).rfind(fmt::format("\n\n{}", patterns_heading)), profile);
  // An agent that a request defines has the identity that the application gave it.
  const std::string_view identity = turn.root().log->task().agent.is_string() ? copy.substr(0, learned) : "";
  return fmt::format("{}{}", identity, turn.memory.recall ? copy.substr(learned) : "");
}

/// Forgetting an entry then finds the task, even after its copy has been replaced.
void note_shown(agent::Turn& turn, const std::set<std::string>& ids) {
  for (const std::string& id : ids) {
    turn.journal.tasks.add_recall(turn.root().log->task().key, id);
  }
}

std::set<std::string> entries_shown(const agent::Turn& turn) {
  std::set<std::string> ids;
  follow_entries(ids, turn.system_prompt);
  for (const auto& message : agent::shown_messages(turn.log->history())) {
    for (const ContextBlock* block : blocks_of<ContextBlock>(*message)) {
      if (block->source == recall_source) {
        follow_entries(ids, block->text);
      }
    }
  }
  return ids;
}

}  // namespace

std::string line_of(const memory::ProfileEntry& entry) {
  return data_line({{"id", entry.id},
                    {"type", "profile"},
                    {"at", to_iso(entry.changed_at.value()).substr(0, 10)},
                    {"text", head_of(entry.text, memory::max_profile_entry_bytes)}});
}

std::string soul_prompt(agent::Turn& turn, memory::Memory& memory) {
  const std::int64_t task = turn.root().log->task().key;
  const MemoryAccess& access = turn.root().memory;
  const auto make_copy = [&] {
    const std::string profile = access.recall ? describe(memory.profile().entries(access.scope)) : "";
    note_shown(turn, entries_in(profile));
    return describe(memory.soul().current(access.scope)) + profile;
  };
  const auto is_withdrawn = [&](const std::string& id) {
    return memory.profile().is_withdrawn(id, access.scope);
  };

  brain::Transaction transaction(turn.journal.brain.database());
  std::string copy = turn.journal.tasks.soul(task, make_copy);
  if (std::ranges::any_of(entries_in(copy), is_withdrawn)) {
    journal::drop_soul(turn.journal.brain.database(), task);
    copy = turn.journal.tasks.soul(task, make_copy);
  }
  transaction.commit();
  return part_for(turn, copy);
}

void drop_outdated_entries(agent::Turn& turn, memory::Memory& memory) {
  if (!turn.system_prompt.contains(profile_heading)) {
    return;
  }
  const auto is_outdated = [&](std::string_view line) {
    if (!shows_entry(line)) {
      return false;
    }
    const std::string_view id = item_shown_by(line);
    const auto entry = memory.profile().find(id);
    return !entry || memory.profile().is_withdrawn(id, turn.memory.scope) || trim(line_of(*entry)) != line;
  };
  std::vector<std::string_view> lines = split(turn.system_prompt, '\n');
  if (std::erase_if(lines, is_outdated) > 0) {
    turn.system_prompt = fmt::format("{}", fmt::join(lines, "\n"));
  }
}

void add_profile_changes(agent::Turn& turn, memory::Memory& memory) {
  if (!turn.memory.recall || memory.profile().is_unused()) {
    return;
  }
  std::set<std::string> ended = entries_shown(turn);
  std::set<std::string> added;
  std::string lines;
  for (const memory::ProfileEntry& entry : memory.profile().entries(turn.memory.scope)) {
    if (ended.erase(entry.id) == 0) {
      added.insert(entry.id);
      lines += line_of(entry);
    }
  }
  for (const std::string& id : ended) {
    lines += data_line({{"id", id}, {"type", "profile"}, {"ended", true}});
  }
  if (lines.empty()) {
    return;
  }
  journal::Entry entry;
  entry.context.push_back(
      {std::string(recall_source), fmt::format("{}{}{}</memory>", memory_block_start,
                                               embedded_file("prompts/profile-changes.md"), lines)});
  entry.in_same_commit = [&] { note_shown(turn, added); };
  turn.log->commit(std::move(entry));
}

}  // namespace engine::recall
