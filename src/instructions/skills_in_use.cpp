#include "instructions/skills_in_use.hpp"

#include <fmt/format.h>

#include "agent/context/shown_history.hpp"
#include "agent/deferred_tools.hpp"
#include "base/text.hpp"
#include "brain/transaction.hpp"
#include "instructions/added_context.hpp"

namespace engine::instructions {
namespace {

constexpr std::size_t max_kept_searches = 1000;

struct SkillUse {
  ToolCall call;
  /// The result, and its place in the conversation.
  std::string text;
  std::int64_t position = 0;
};

bool reads_skill_file(const ToolCall& call) {
  return call.name == "read_file" && ascii_lower(string_at(call.input, "path")).ends_with("/skill.md") &&
         integer_at(call.input, "offset").value_or(0) <= 1;
}

/// Adds the calls that may have loaded a skill, from the round whose last result is `end`. Returns the key of
/// the message before that round, if there is one.
std::optional<std::int64_t> add_uses_of_round(brain::Database& reader, std::int64_t end,
                                              std::vector<SkillUse>& uses) {
  std::map<std::string, SkillUse> results;
  std::optional<std::int64_t> before;
  journal::MessageStore(reader).walk_back(end, [&](const journal::StoredMessage& stored) {
    for (const ToolResult* result : blocks_of<ToolResult>(stored.message)) {
      if (!result->output.error) {
        results[result->call_id] = {.text = result->output.text, .position = stored.position};
      }
    }
    for (const ToolCall* call : blocks_of<ToolCall>(stored.message)) {
      SkillUse& use = results[call->id];
      if (use.text.starts_with(catalog::skill_text_heading) ||
          (!use.text.empty() && reads_skill_file(*call))) {
        use.call = agent::unwrapped(*call);
        uses.push_back(std::move(use));
      }
    }
    before = stored.parent;
    return stored.message.role == Role::tool;
  });
  return before;
}

/// The calls that may have loaded a skill, newest first. `search` is an earlier one, and becomes this one.
std::vector<SkillUse> find_uses(brain::Database& reader, std::int64_t leaf, SkillSearch& search) {
  const brain::Transaction snapshot(reader);
  const SkillSearch earlier = std::exchange(search, {.leaf = leaf});
  std::vector<SkillUse> uses;
  const auto read_round = [&](std::int64_t end) {
    const std::size_t known = uses.size();
    const auto before = add_uses_of_round(reader, end, uses);
    if (uses.size() > known) {
      search.round_ends.push_back(end);
    }
    return before;
  };
  std::optional<std::int64_t> next = leaf;
  while (next && next != earlier.leaf) {
    next = read_round(*next);
  }
  if (next) {
    std::ranges::for_each(earlier.round_ends, read_round);
  }
  return uses;
}

/// The skill's tool or file. Empty if the result only looks like a skill's, or the agent no longer has it.
std::string skill_of(const ToolCall& call, const agent::Turn& turn) {
  if (reads_skill_file(call)) {
    const fs::path path = (turn.workspace().cwd / string_at(call.input, "path")).lexically_normal();
    const bool is_listed = turn.state().instructions.value_or("").contains(path.native() + "): ");
    return is_listed ? path.native() : "";
  }
  const auto tool = turn.find_tool(call.name);
  if (tool == nullptr) {
    return "";
  }
  const std::string& name = tool->traits().wraps ? tool->traits().wraps->name : call.name;
  return name.starts_with(catalog::skill_tool_name("")) ? name : "";
}

bool is_shown_whole(const SkillUse& use, const journal::History& history) {
  if (use.position < history.view.first_kept) {
    return false;
  }
  const auto shown = agent::shown_message(history, history.view, use.position);
  return blocks_of<ToolResult>(*shown).at(0)->output.text == use.text;
}

}  // namespace

Async<> SkillsInUse::add_context(agent::Turn& turn) {
  if (turn.tools.empty() || !is_newly_compacted(turn.log->history())) {
    co_return;
  }
  const std::int64_t leaf = turn.log->task().leaf.value();
  const std::int64_t task = turn.log->task().key;
  SkillSearch search = last_searches_[task];
  const auto uses = co_await turn.journal.brain.read(
      [&](brain::Database& reader) { return find_uses(reader, leaf, search); });
  if (last_searches_.size() > max_kept_searches) {
    last_searches_.erase(last_searches_.begin());
  }
  last_searches_[task] = std::move(search);
  std::set<std::string> seen{""};
  AddedContext context(turn);
  for (const SkillUse& use : uses) {
    const std::string skill = skill_of(use.call, turn);
    if (seen.insert(skill).second && !is_shown_whole(use, turn.log->history())) {
      context.add({"skill " + skill,
                   fmt::format("[You loaded {} earlier, and it still applies.]\n\n{}", skill, use.text)},
                  fmt::format("[You loaded {} earlier. Load it again before you rely on it.]", skill));
    }
  }
  context.commit();
}

}  // namespace engine::instructions
