#include "instructions/workspace_instructions.hpp"

#include <algorithm>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "agent/intake.hpp"
#include "agent/loop.hpp"
#include "agent/turn.hpp"
#include "base/embedded.hpp"
#include "base/text.hpp"
#include "permissions/policy.hpp"
#include "permissions/read_filter.hpp"
#include "permissions/shell/restricted_paths.hpp"

namespace engine::instructions {
namespace {

constexpr std::size_t max_bytes = 32'768;

/// Tools can replace the file at any moment, so the checks apply to the open descriptor, not the path.
Result<std::string> read_start_of(const fs::path& path, const agent::Turn& turn) {
  const std::vector<fs::path>& roots = turn.workspace().roots;
  const FileDescriptor handle(open(path.c_str(), O_PATH | O_CLOEXEC));
  if (!handle.is_open()) {
    return "";
  }
  const fs::path opened = fmt::format("/proc/self/fd/{}", handle.get());
  std::error_code ignored;
  const fs::path target = fs::read_symlink(opened, ignored);
  if (std::ranges::none_of(roots, [&](const fs::path& root) { return is_within(target, root); }) ||
      !fs::is_regular_file(opened, ignored)) {
    return fail(ErrorCode::permission_denied, "it is not a regular file within the workspace");
  }
  if (const auto what = permissions::why_restricted(target, permissions::PathAccess::read)) {
    return fail(ErrorCode::permission_denied, "it leads to " + *what);
  }
  if (permissions::ReadFilter(turn.loop.policy().rules_for(turn.requester)).leaves_out(target)) {
    return fail(ErrorCode::permission_denied, "a permission rule guards it");
  }
  const FileDescriptor file(open(opened.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  // A little more than is kept, so that a credential at the cut is still recognised.
  std::string bytes(max_bytes + 1024, '\0');
  const ssize_t count = read(file.get(), bytes.data(), bytes.size());
  if (count < 0) {
    return fail(ErrorCode::permission_denied, "it is not readable");
  }
  bytes.resize(static_cast<std::size_t>(count));
  if (bytes.contains('\0')) {
    return fail(ErrorCode::validation_failed, "it is not UTF-8 text");
  }
  std::erase(bytes, '\r');
  return to_valid_utf8(without_bom(bytes));
}

std::string section_for(const fs::path& path, const agent::Turn& turn) {
  const auto content = read_start_of(path, turn);
  if (!content) {
    return fmt::format("\n## {}\n\n[Not read, since {}. Tell the user.]\n", path.string(),
                       content.error().message);
  }
  const std::string text = agent::cleaned(trim(*content), turn.secrets());
  if (text.empty()) {
    return "";
  }
  return fmt::format("\n## {}\n\n{}\n{}", path.string(), head_of(text, max_bytes),
                     text.size() > max_bytes ? "[The file goes on: read the rest with read_file.]\n" : "");
}

}  // namespace

Async<> WorkspaceInstructions::prepare(agent::Turn& turn) {
  if (!turn.agent.workspace_instructions.empty() && !turn.state().instructions) {
    std::string sections;
    for (const fs::path& root : turn.workspace().roots) {
      sections += section_for(root / turn.agent.workspace_instructions, turn);
    }
    turn.log->commit({.records = {journal::record::Instructed{std::move(sections)}}});
  }
  if (const std::string sections = turn.state().instructions.value_or(""); !sections.empty()) {
    turn.system_prompt += fmt::format("\n{}{}", embedded_file("prompts/workspace-instructions.md"), sections);
  }
  co_return;
}

}  // namespace engine::instructions
