#include "instructions/workspace_instructions.hpp"

#include <ranges>

#include <fmt/format.h>

#include "agent/tool_call.hpp"
#include "base/embedded.hpp"
#include "base/regex.hpp"
#include "base/text.hpp"
#include "catalog/catalog_files.hpp"
#include "instructions/added_context.hpp"
#include "instructions/workspace_skills.hpp"
#include "security/unicode.hpp"

namespace engine::instructions {
namespace {

constexpr std::size_t max_prompt_bytes = 4 * max_instruction_bytes;
constexpr std::size_t max_paths = 200;

std::string for_model(std::string_view text, const agent::Turn& turn) {
  return agent::masked_for_model(security::strip_invisible(text), turn.secrets());
}

std::string section_for(const InstructionFile& file, const agent::Turn& turn) {
  const std::string heading = for_model(fmt::format("\n## {}\n\n", to_valid_utf8(file.path.native())), turn);
  if (!file.text) {
    return fmt::format("{}[Not read, since {}. Tell the user.]\n", heading, file.text.error().message);
  }
  const std::string text = for_model(*file.text, turn);
  const bool goes_on = std::max(text.size(), file.text->size()) > max_instruction_bytes;
  return fmt::format("{}{}\n{}", heading,
                     catalog::with_lf_line_ends(std::string(head_of(text, max_instruction_bytes))),
                     goes_on ? "[The file goes on: read the rest with read_file.]\n" : "");
}

std::string reminder_of(const InstructionFile& file, const agent::Turn& turn) {
  return for_model(
      fmt::format("\n[{} has instructions for its folder: read it.]\n", to_valid_utf8(file.path.native())),
      turn);
}

/// Any word of a command may be a path. One that is not leads to no folder.
void add_paths_of(const ToolCall& call, std::vector<std::string>& paths) {
  static const RE2 next_word(R"(([^\s'"`;&|<>()=*]+))");
  paths.emplace_back(string_at(call.input, "path"));
  re2::StringPiece rest = for_re2(string_at(call.input, "command"));
  for (std::string word; paths.size() < max_paths && RE2::FindAndConsume(&rest, next_word, &word);) {
    paths.push_back(word);
  }
}

/// The paths of the last reply's calls. After a compaction, also those of the earlier ones, newest first.
std::vector<std::string> recent_paths(const journal::History& history) {
  const bool starts_again = is_newly_compacted(history);
  std::vector<std::string> paths;
  for (const journal::HistoryEntry& entry : std::views::reverse(history.entries)) {
    for (const ToolCall* call : blocks_of<ToolCall>(*entry.message)) {
      add_paths_of(*call, paths);
    }
    if (entry.message->role == Role::assistant && !starts_again) {
      break;
    }
  }
  if (starts_again) {
    paths.insert(paths.end(), history.view.files.rbegin(), history.view.files.rend());
  }
  std::erase(paths, "");
  paths.resize(std::min(paths.size(), max_paths));
  return paths;
}

}  // namespace

Async<> WorkspaceInstructions::prepare(agent::Turn& turn) {
  if (!turn.agent.workspace_instructions.empty() && !turn.state().instructions) {
    const InstructionFiles files(turn);
    const bool takes_skills = files.follows_conventions() && turn.find_tool("read_file") != nullptr;
    const auto [found, skills] = co_await workers_.run([&] {
      return std::pair(files.in(files.starting_folders()), takes_skills ? list_skills(files) : "");
    });
    std::string sections;
    for (const InstructionFile& file : found) {
      sections += sections.size() < max_prompt_bytes ? section_for(file, turn) : reminder_of(file, turn);
    }
    if (!skills.empty()) {
      sections += fmt::format("\n{}\n{}", embedded_file("prompts/workspace-skills.md"),
                              for_model(to_valid_utf8(skills), turn));
    }
    turn.log->commit({.records = {journal::record::Instructed{std::move(sections)}}});
  }
  if (const std::string sections = turn.state().instructions.value_or(""); !sections.empty()) {
    turn.system_prompt += fmt::format("\n{}{}", embedded_file("prompts/workspace-instructions.md"), sections);
  }
}

Async<> WorkspaceInstructions::add_context(agent::Turn& turn) {
  if (turn.agent.workspace_instructions.empty()) {
    co_return;
  }
  const std::vector<std::string> paths = recent_paths(turn.log->history());
  if (paths.empty()) {
    co_return;
  }
  const InstructionFiles files(turn);
  const auto found = co_await workers_.run([&] { return files.in(files.folders_towards(paths)); });
  AddedContext context(turn);
  for (const InstructionFile& file : found) {
    context.add({"instructions " + to_valid_utf8(file.path.native()),
                 std::string(embedded_file("prompts/workspace-instructions.md")) + section_for(file, turn)},
                reminder_of(file, turn));
  }
  context.commit();
}

}  // namespace engine::instructions
