#include "instructions/instruction_files.hpp"

#include <algorithm>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "agent/loop.hpp"
#include "base/text.hpp"
#include "permissions/policy.hpp"
#include "permissions/shell/restricted_paths.hpp"

namespace engine::instructions {

InstructionFiles::InstructionFiles(const agent::Turn& turn)
    : name_(turn.agent.workspace_instructions), workspace_(turn.workspace()) {
  const permissions::Rules rules = turn.loop.policy().rules_for(turn.requester);
  filter_ = permissions::ReadFilter(rules);
}

bool InstructionFiles::follows_conventions() const {
  return name_ == "AGENTS.md" || name_ == "CLAUDE.md";
}

void InstructionFiles::add_folders_towards(const fs::path& path, std::vector<fs::path>& folders) const {
  const fs::path* root = workspace_.root_of(path);
  if (root == nullptr) {
    return;
  }
  fs::path folder = *root;
  for (const fs::path& name : path.lexically_relative(*root)) {
    folder /= name;
    std::error_code ignored;
    // What a package's maintainers wrote is not meant for those who depend on it.
    if (name == "." || name.empty() || name == "node_modules" || name == "site-packages" ||
        !fs::is_directory(folder, ignored)) {
      return;
    }
    if (std::ranges::count(folders, folder) == 0) {
      folders.push_back(folder);
    }
  }
}

std::vector<fs::path> InstructionFiles::starting_folders() const {
  std::vector<fs::path> folders = workspace_.roots;
  add_folders_towards(workspace_.cwd, folders);
  return folders;
}

std::vector<fs::path> InstructionFiles::folders_towards(const std::vector<std::string>& paths) const {
  std::vector<fs::path> folders = starting_folders();
  const auto starting = std::ssize(folders);
  for (const std::string& path : paths) {
    std::error_code unusable;
    if (const fs::path resolved = fs::weakly_canonical(workspace_.cwd / path, unusable); !unusable) {
      add_folders_towards(resolved, folders);
    }
  }
  return {folders.begin() + starting, folders.end()};
}

std::vector<InstructionFile> InstructionFiles::in(const std::vector<fs::path>& folders) const {
  const auto names = follows_conventions()
                         ? std::vector<std::string>{"AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"}
                         : std::vector{name_};
  std::vector<InstructionFile> files;
  for (const fs::path& folder : folders) {
    std::vector<std::string> seen{""};
    for (const std::string& name : names) {
      Result<std::string> text = read_start_of(folder / name);
      if (!text || std::ranges::count(seen, *text) == 0) {
        seen.push_back(text.value_or(""));
        files.push_back({folder / name, std::move(text)});
      }
    }
  }
  return files;
}

// Tools can replace the file at any moment, so the checks apply to the open descriptor, not the path.
Result<std::string> InstructionFiles::read_start_of(const fs::path& path) const {
  const FileDescriptor handle(open(path.c_str(), O_PATH | O_CLOEXEC));
  if (!handle.is_open()) {
    return "";
  }
  const fs::path opened = fmt::format("/proc/self/fd/{}", handle.get());
  std::error_code ignored;
  const fs::path target = fs::read_symlink(opened, ignored);
  if (workspace_.root_of(target) == nullptr || !fs::is_regular_file(opened, ignored)) {
    return fail(ErrorCode::permission_denied, "it is not a regular file within the workspace");
  }
  if (const auto what = permissions::why_restricted(target, permissions::PathAccess::read)) {
    return fail(ErrorCode::permission_denied, "it leads to " + *what);
  }
  if (filter_.guards(path) || filter_.guards(target)) {
    return fail(ErrorCode::permission_denied, "a permission rule guards it");
  }
  const FileDescriptor file(open(opened.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  // A little more than is kept, so that a credential at the cut is still recognised.
  std::string bytes(max_instruction_bytes + 1024, '\0');
  const ssize_t count = read(file.get(), bytes.data(), bytes.size());
  if (count < 0) {
    return fail(ErrorCode::permission_denied, "it is not readable");
  }
  bytes.resize(static_cast<std::size_t>(count));
  if (bytes.contains('\0')) {
    return fail(ErrorCode::validation_failed, "it is not UTF-8 text");
  }
  // Windows line ends stay until the text has been cut, so that its size shows whether the file goes on.
  return std::string(trim(to_valid_utf8(without_bom(bytes))));
}

}  // namespace engine::instructions
