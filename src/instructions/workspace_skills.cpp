#include "instructions/workspace_skills.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "base/text.hpp"
#include "catalog/skill_file.hpp"

namespace engine::instructions {
namespace {

constexpr std::size_t max_skills_in_folder = 500;
constexpr std::size_t max_description_bytes = 1024;

std::set<fs::path> skill_files_in(const fs::path& folder) {
  std::set<fs::path> paths;
  std::error_code unreadable;
  for (fs::directory_iterator entry(folder, unreadable);
       entry != fs::directory_iterator() && paths.size() < max_skills_in_folder;
       entry.increment(unreadable)) {
    paths.insert(entry->path() / "SKILL.md");
  }
  return paths;
}

/// Empty for a skill that the agent should not hear of, or whose name is among `names` already.
std::string line_for(const fs::path& path, const InstructionFiles& files, std::set<std::string>& names) {
  const auto text = files.read_start_of(path);
  if (text ? text->empty() : text.error().code == ErrorCode::permission_denied) {
    return "";
  }
  std::vector<std::string> ignored;
  const auto skill = text ? catalog::parse_skill_file(path, catalog::with_lf_line_ends(*text), ignored)
                          : std::unexpected(text.error());
  if (!skill) {
    return fmt::format("- {} is not usable: {}\n", path.native(), skill.error().message);
  }
  if (!names.insert(skill->name).second) {
    return "";
  }
  std::string description(head_of(skill->description, max_description_bytes));
  std::ranges::replace(description, '\n', ' ');
  return fmt::format("- {} ({}): {}\n", skill->name, path.native(),
                     skill->requires_permission ? "Use it only if the person names it." : description);
}

}  // namespace

std::string list_skills(const InstructionFiles& files) {
  std::string list;
  std::set<std::string> names;
  std::vector<fs::path> folders = files.starting_folders();
  // Of two skills with one name, the one nearer to the task's folder counts.
  std::ranges::reverse(folders);
  for (const fs::path& folder : folders) {
    for (const char* name : {".agents/skills", ".claude/skills", ".github/skills", "skills"}) {
      for (const fs::path& path : skill_files_in(folder / name)) {
        if (list.size() > max_instruction_bytes) {
          return list + fmt::format("[More skills are not listed, from {} on.]\n", (folder / name).native());
        }
        list += line_for(path, files, names);
      }
    }
  }
  return list;
}

}  // namespace engine::instructions
