#include "builtins/command_reach.hpp"

#include <algorithm>

#include <re2/re2.h>

#include "builtins/tool_path.hpp"

namespace engine::builtins {
namespace {

/// Each word is looked up on disk, on the event loop.
constexpr std::size_t max_traced_command_bytes = 1000;

/// Whether the text may reach a file that none of its words names as a path in the working folder.
bool may_name_other_files(const std::string& text) {
  static const RE2 signs(
      // An absolute path, also within a script or an option, and a way up.
      R"((?:^|[^\w.]|\s-\w+)/|\.\.)"
      // What the shell expands.
      R"(|[$`~*?[{\\])"
      // A change of folder, and names that come from elsewhere.
      R"(|\b(?:cd|pushd|xargs|getline|\w+sum)\b|\s-C|-from\b)"
      // A walk that follows links.
      R"(|\bdiff\b|\s-\w*[LR]|follow|deref)",
      RE2::Latin1);
  return RE2::PartialMatch(text, signs);
}

}  // namespace

bool only_reads_roots(const permissions::CommandVerdict& command, const Workspace& workspace) {
  if (!command.read_only || command.line.size() > max_traced_command_bytes ||
      may_name_other_files(command.line)) {
    return false;
  }
  const auto leads_into_roots = [&](const fs::path& path) {
    const auto target = resolve_links(workspace.cwd / path);
    return target && workspace.root_of(*target) != nullptr;
  };
  const auto stays_in_roots = [&](const permissions::Invocation& invocation) {
    return std::ranges::all_of(invocation.words, leads_into_roots, &permissions::shell::Word::text);
  };
  return std::ranges::all_of(command.reads, leads_into_roots) &&
         std::ranges::all_of(command.invocations, stays_in_roots);
}

}  // namespace engine::builtins
