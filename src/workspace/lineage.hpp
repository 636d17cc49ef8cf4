#pragma once

#include <map>
#include <set>
#include <string_view>

#include "workspace/checkpoint.hpp"

namespace engine {

/// Whether a state is a file with something in it.
bool has_content(const FileState& state);

/// Where the content of files went in a history, which must outlive this. A rewind that cannot bring some
/// content back must not remove it from there.
class Lineage {
 public:
  using Paths = std::set<std::string_view>;

  explicit Lineage(const FileHistory& history);

  /// What others put at a path between two of the task's changes to it.
  [[nodiscard]] const std::multimap<std::string_view, const FileState*>& foreign() const { return foreign_; }

  /// Adds the paths to which `content`, once at `path`, was copied, renamed or packed, directly or not. It
  /// does not go on from a path that is in `holders` already.
  void add_holders(std::string_view path, const FileState& content, Paths& holders) const;

  /// Adds the files that were made in a turn before it removed one of `paths`. Nothing shows that any of them
  /// holds that content, but one may.
  void add_possible_holders(const Paths& paths, Paths& holders) const;

 private:
  const FileHistory& history_;
  /// By content, the paths that were given it.
  std::map<std::string_view, Paths> written_to_;
  /// By path: the contents that were replaced there, and the paths to which they moved.
  std::map<std::string_view, Paths> replaced_at_;
  std::map<std::string_view, Paths> moved_to_;
  /// By path, the index of the checkpoint that first removed or emptied it.
  std::map<std::string_view, std::size_t> removed_in_;
  std::multimap<std::string_view, const FileState*> foreign_;
};

}  // namespace engine
