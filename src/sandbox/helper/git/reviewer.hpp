#pragma once

#include <functional>
#include <vector>

#include "sandbox/helper/git/guarded_file.hpp"
#include "sandbox/helper/git/plain_settings.hpp"

namespace engine::sandbox::helper::git {

/// Judges one change to a file that git runs or obeys, and sets aside the part that needs approval. Nothing
/// is destroyed: that part goes to a file beside it, and a line on standard error says so.
class Reviewer {
 public:
  /// `before_change` is told of each path before it is written.
  Reviewer(const std::vector<std::string>& roots, std::function<void(const fs::path&)> before_change)
      : roots_(roots), before_change_(std::move(before_change)) {}

  [[nodiscard]] bool is_in_roots(const std::string& path) const;

  /// Returns whether it changed the file.
  [[nodiscard]] bool review(const fs::path& path, Role role, const GuardedFile& before,
                            const GuardedFile& after) const;
  /// For settings that are about to be written to `path`. Returns those that may be.
  [[nodiscard]] std::string admit_settings(const fs::path& path, std::string_view before,
                                           std::string_view after) const;

 private:
  [[nodiscard]] FilteredText filter(const fs::path& path, Role role, std::string_view before,
                                    std::string_view after) const;
  [[nodiscard]] bool is_plain_pointer(const fs::path& path, std::string_view content) const;
  [[nodiscard]] bool is_submodules_work_tree(const fs::path& path, const Setting& setting) const;
  [[nodiscard]] bool set_aside(const fs::path& path, const GuardedFile& before) const;
  void withhold(const fs::path& path, const FilteredText& text) const;

  const std::vector<std::string>& roots_;
  std::function<void(const fs::path&)> before_change_;
};

}  // namespace engine::sandbox::helper::git
