#pragma once

#include <string_view>
#include <vector>

#include "base/files.hpp"
#include "tools/seen_files.hpp"
#include "types/workspace.hpp"

namespace engine::builtins {

/// The files that one command prints. Models read with `cat` and `sed` as well as with read_file, and
/// write_file must know what they saw.
class PrintedFiles {
 public:
  /// `named` holds absolute paths, whose last part may be a pattern. Without `seen`, nothing is recorded.
  PrintedFiles(const std::vector<fs::path>& named, const Workspace& workspace, tools::SeenFiles* seen);

  /// Call it before the command runs. A first version can only make write_file more careful, so it needs no
  /// proof that the model saw the file.
  void record_first_versions() const;
  /// Call it afterwards. A known version is replaced only if `output` holds the whole file.
  void record_shown_in(std::string_view output) const;

 private:
  std::vector<fs::path> files_;
  tools::SeenFiles* seen_;
};

}  // namespace engine::builtins
