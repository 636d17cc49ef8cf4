#pragma once

// The Engine and its helper both match paths with this, so that they agree on what a rule covers.

#include <string>
#include <string_view>
#include <vector>

namespace engine::sandbox::helper {

/// The files and folders that some patterns name, and all that those folders hold.
class PathSet {
 public:
  /// Each pattern is an absolute path whose names are shell patterns, and in which `**` stands for any
  /// folders. One with `!` before it names exceptions.
  explicit PathSet(const std::vector<std::string>& patterns);

  /// These take absolute, normal paths.
  [[nodiscard]] bool contains(std::string_view path) const;
  [[nodiscard]] bool may_hold_members(std::string_view folder) const;
  /// Whether some pattern ends with this name. It is a quick test that most names fail.
  [[nodiscard]] bool may_end_with(const char* name) const;

 private:
  using Pattern = std::vector<std::string>;

  std::vector<Pattern> included_;
  std::vector<Pattern> excluded_;
};

/// The pattern that matches `path` alone.
std::string literal_pattern(std::string_view path);

}  // namespace engine::sandbox::helper
