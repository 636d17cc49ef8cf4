#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace engine::sandbox::helper {

/// The arguments of `select`, in their order.
struct Selection {
  std::string folder;
  /// `file`, `directory` or `symlink`.
  std::string type;
  /// As in .gitignore, with `{a,b}` too. If empty, it matches everything.
  std::string glob;
  /// Spelled `any-case`.
  bool ignores_case = false;
  std::int64_t min_bytes = 0;
  std::int64_t max_bytes = 0;
  /// Seconds since the last change.
  std::int64_t min_age = 0;
  std::int64_t max_age = 0;
};

Selection selection_from(const std::vector<std::string>& arguments);

/// Prints the paths that fit, in order. They end with a NUL, as those in `files` do. `files` lists what is
/// not ignored below the folder. It has no folders or links, so those are looked for beside its files.
void print_selected(const Selection& selection, std::string_view files);

}  // namespace engine::sandbox::helper
