#include "sandbox/helper/git/reviewer.hpp"

#include <algorithm>
#include <ranges>

#include <unistd.h>

#include "sandbox/helper/plan.hpp"
#include "sandbox/helper/system.hpp"
#include "sandbox/writes/file_state.hpp"

namespace engine::sandbox::helper::git {
namespace {

void tell(const std::string& what, const fs::path& new_path) {
  // Git takes the file that was put back for a local change, and stops at it.
  const std::string after_checkout = is_in_repository(new_path.native())
                                         ? ""
                                         : " If a checkout wrote it, use change_git_setup to `git restore` "
                                           "the file and to go on from there.";
  write_to(STDERR_FILENO,
           std::string(git_note_start) + what + ". See " + new_path.native() +
               ". Git could run a program on the user's machine because of it, so it needs bash "
               "with change_git_setup." +
               after_checkout + "]\n");
}

/// Takes out the `exec` steps that `before` does not have.
FilteredText filter_rebase_steps(std::string_view before, std::string_view after) {
  FilteredText filtered{.summary = "exec steps"};
  for (const auto piece : std::views::split(after, '\n')) {
    const std::string line = std::string(piece.begin(), piece.end()) + "\n";
    const std::string_view step = std::string_view(line).substr(line.find_first_not_of(" \t\r"));
    const bool is_new_command = (step.starts_with("exec") || step.starts_with('x')) &&
                                !("\n" + std::string(before)).contains("\n" + line);
    (is_new_command ? filtered.withheld : filtered.kept) += line;
  }
  return filtered;
}

}  // namespace

bool Reviewer::is_in_roots(const std::string& path) const {
  return std::ranges::any_of(roots_, [&](const std::string& root) { return is_within(path, root); });
}

bool Reviewer::review(const fs::path& path, Role role, const GuardedFile& before,
                      const GuardedFile& after) const {
  if (after.mode == 0 || !is_in_roots(path)) {
    return false;
  }
  if (!after.is_same_as(before)) {
    const bool is_text = after.is_regular() && after.is_whole;
    if (!is_text || role == Role::hook || (role == Role::pointer && !is_plain_pointer(path, after.content))) {
      return set_aside(path, before);
    }
    const std::string_view earlier = before.is_regular() ? std::string_view(before.content) : "";
    if (const FilteredText text = filter(path, role, earlier, after.content); !text.withheld.empty()) {
      before_change_(path);
      if (!put_file(path, {.mode = after.mode, .content = text.kept})) {
        return set_aside(path, before);
      }
      withhold(path, text);
      return true;
    }
  }
  // A later command could write it through its new name, which is not guarded.
  if (after.names > 1 && (after.names > before.names || after.inode != before.inode)) {
    before_change_(path);
    return put_file(path, after);
  }
  return false;
}

std::string Reviewer::admit_settings(const fs::path& path, std::string_view before,
                                     std::string_view after) const {
  FilteredText text = filter(path, Role::settings, before, after);
  if (!text.withheld.empty()) {
    withhold(path, text);
  }
  return std::move(text.kept);
}

FilteredText Reviewer::filter(const fs::path& path, Role role, std::string_view before,
                              std::string_view after) const {
  if (role == Role::settings) {
    return filter_settings(before, after, [&](const Setting& setting) {
      return is_plain(setting) || is_submodules_work_tree(path, setting);
    });
  }
  return role == Role::rebase_steps ? filter_rebase_steps(before, after) : FilteredText();
}

/// Submodules and linked work trees need these. What they lead to is guarded in its own right.
bool Reviewer::is_plain_pointer(const fs::path& path, std::string_view content) const {
  const fs::path target = target_of_pointer(path, content);
  // One that is empty has just been opened, and git refuses it.
  return content.empty() ||
         (is_in_roots(target) &&
          (path.filename() == ".git" || target / "worktrees" == path.parent_path().parent_path()));
}

/// Any other work tree would have a checkout overwrite files elsewhere.
bool Reviewer::is_submodules_work_tree(const fs::path& path, const Setting& setting) const {
  if (setting.key() != "core.worktree" || !path.native().contains("/modules/")) {
    return false;
  }
  const fs::path target = target_of_pointer(path, setting.value);
  return is_in_roots(target) && !(target.native() + "/").contains(".git/");
}

bool Reviewer::set_aside(const fs::path& path, const GuardedFile& before) const {
  const fs::path new_path = unapproved_name_for(path);
  before_change_(path);
  before_change_(new_path);
  if (!move_aside(path, new_path)) {
    return false;
  }
  if (before.mode != 0) {
    put_file(path, before);
  }
  tell((before.mode == 0 ? "the new " : "the change to ") + path.native(), new_path);
  return true;
}

void Reviewer::withhold(const fs::path& path, const FilteredText& text) const {
  const fs::path new_path = unapproved_name_for(path);
  before_change_(new_path);
  put_file(new_path, {.mode = S_IFREG | S_IRUSR | S_IWUSR, .content = text.withheld});
  tell(text.summary + " in " + path.native(), new_path);
}

}  // namespace engine::sandbox::helper::git
