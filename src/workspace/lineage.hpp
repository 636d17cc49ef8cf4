#pragma once

#include <map>
#include <set>
#include <string_view>

#include "workspace/checkpoint.hpp"

namespace engine::workspace {

/// Where the content of files went in a history, which must outlive this. A rewind that cannot bring some
/// content back must not remove it from there.
class Lineage {
 public:
  using Paths = std::set<std::string_view>;

  explicit Lineage(const FileHistory& history);

  /// Adds the paths to which `content`, once at `path`, was copied, renamed or packed, directly or not. It
  /// does not go on from a path that is in `holders` already.
  void add_holders(std::string_view path, const sandbox::FileState& content, Paths& holders) const;

  /// Returns every path that was written up to the last change that took content from one of `paths`, or from
  /// a path that is returned. Reads are not recorded, so any of them may hold that content in some other
  /// form.
  [[nodiscard]] Paths possible_holders(const Paths& paths) const;

  /// Whether some call left the path without its content, by removing, renaming or emptying it.
  [[nodiscard]] bool was_emptied(std::string_view path) const { return emptied_.contains(path); }

  /// The HEAD of each repository that the task found, and that it did not just rename but removed.
  [[nodiscard]] Paths removed_repositories() const;
  /// The paths to which a `.git`, or a part of one, was renamed, directly or not.
  [[nodiscard]] Paths taken_from_repositories() const;

 private:
  /// `index` is that of its checkpoint. `own_heads` are the HEADs that the task has made so far.
  void add_change(const sandbox::FileChange& change, std::size_t index, Paths& own_heads);
  [[nodiscard]] Paths destinations_of(Paths paths) const;

  const FileHistory& history_;
  /// By content, the paths that were given it.
  std::map<std::string_view, Paths> written_to_;
  /// By path: the contents that were replaced there, and the paths to which they moved.
  std::map<std::string_view, Paths> replaced_at_;
  std::map<std::string_view, Paths> moved_to_;
  /// By path, how many checkpoints there are up to the last one that took content from it.
  std::map<std::string_view, std::size_t> replaced_within_;
  /// The paths that were removed or emptied at some time, and those that the task left in existence.
  Paths emptied_;
  Paths existing_;
  /// The HEADs that the task did not make, and removed or renamed.
  Paths vacated_heads_;
};

}  // namespace engine::workspace
