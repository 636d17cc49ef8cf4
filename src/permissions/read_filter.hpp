#pragma once

#include "base/files.hpp"
#include "sandbox/helper/path_set.hpp"

namespace engine::permissions {

struct Rules;

/// For what reads files that no call has named, such as a search: which must it leave out, because reading
/// them is denied or would ask?
class ReadFilter {
 public:
  ReadFilter() = default;
  /// A rule that names `approved` itself has had its answer, and does not count.
  explicit ReadFilter(const Rules& rules, const fs::path& approved = {});

  [[nodiscard]] bool leaves_out(const fs::path& file) const;
  /// Whether `read_file` could not read it unasked, also because of a rule for that whole tool.
  [[nodiscard]] bool guards(const fs::path& file) const { return restricts_read_file_ || leaves_out(file); }

 private:
  bool restricts_read_file_ = false;
  std::vector<sandbox::helper::PathSet> guarded_;
};

}  // namespace engine::permissions
