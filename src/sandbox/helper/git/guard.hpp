#pragma once

#include <chrono>
#include <list>
#include <optional>
#include <unordered_map>

#include "sandbox/helper/git/approved_hooks.hpp"
#include "sandbox/helper/git/reviewer.hpp"
#include "sandbox/helper/plan.hpp"
#include "sandbox/helper/write_notices.hpp"

namespace engine::sandbox::helper::git {

/// Git runs what a repository's hooks and settings name, on the host too. Mounts protect those of a root's
/// own repository, but cannot cover a name that does not exist yet, or a repository that nobody has looked
/// for. So this follows the program's writes, and has each one that concerns git reviewed as soon as it is
/// made.
class Guard {
 public:
  Guard(const Plan& plan, std::function<void(const fs::path&)> before_change);

  /// Git saves its settings by renaming a new file over them, which a read-only mount refuses. For such a
  /// call, this writes what may take effect, and gives the call's errno. Nothing for any other call.
  [[nodiscard]] std::optional<int> save_mounted_settings(const Notice& notice) const;
  /// Git moves a submodule's `.git` into the root's, which a mount refuses too. For such a call, this moves
  /// it and returns true. Call it after `note`, in place of allowing the call.
  [[nodiscard]] bool move_into_mounted_git(const Notice& notice) const;
  /// Call it before a call is allowed.
  void note(const Notice& notice);
  /// Call it before writes that come without a notice. Every repository is then compared at the end.
  void note_unknown_writes();

  /// How long until `review_if_due` has work, in milliseconds, or -1.
  [[nodiscard]] int time_to_review() const;
  void review_if_due();
  /// Call it when the whole tree has ended.
  void finish();

 private:
  using Clock = std::chrono::steady_clock;

  /// A write at or below `scope` that concerns the repository at `folder`.
  struct Write {
    fs::path folder;
    fs::path scope;
    /// Null once it has returned.
    std::optional<RunningCall> call;
    /// Set once its call has returned and it has been reviewed. It stays while a file is open.
    bool is_reviewed = false;
  };

  void note_path(const std::string& path, const Notice& notice);
  void note_move(const fs::path& from, const fs::path& to);
  void expect(Write write, const Layout& layout);
  void remember_hooks(const fs::path& scope, const Layout& layout);
  [[nodiscard]] Layout read_layout(const fs::path& folder) const;
  const Layout& cached_layout_of(const std::string& folder);
  [[nodiscard]] std::vector<fs::path> find_repositories() const;
  [[nodiscard]] bool is_expected(const fs::path& path) const;
  [[nodiscard]] bool is_copy_of_approved_hook(const Write& write, const fs::path& path,
                                              const GuardedFile& file) const;
  bool was_approved_before(const fs::path& path, const GuardedFile& file, const Layout& layout);
  GuardedFile baseline_for(const Write& write, const fs::path& path, const GuardedFile& file,
                           const Layout& layout);
  void review_where(const std::function<bool(Write&)>& is_ready);
  bool review(const Write& write);

  const Plan& plan_;
  Reviewer reviewer_;
  std::list<Write> writes_;
  /// What the files in the scope of `writes_` held when they were last found in order.
  std::map<fs::path, GuardedFile> approved_;
  /// The same for the files that are compared at the end even without a notice.
  std::map<fs::path, GuardedFile> at_start_;
  /// What each hook held before this command last removed or changed it.
  std::map<fs::path, GuardedFile> earlier_hooks_;
  ApprovedHooks approved_hooks_;
  std::unordered_map<std::string, Layout> layouts_;
  Clock::time_point layouts_expire_;
  Clock::time_point next_review_;
  bool has_unknown_writes_ = false;
  bool has_ended_ = false;
};

}  // namespace engine::sandbox::helper::git
